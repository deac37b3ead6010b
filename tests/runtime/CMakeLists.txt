weft_test(runtime SOURCES kernel_cache_test.cpp DEVICES cpu LINKS weft_runtime_headers)
