weft_test(runtime SOURCES kernel_cache_test.cpp LINKS weft_runtime_headers)
