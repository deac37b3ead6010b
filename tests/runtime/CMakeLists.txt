weft_test(runtime SOURCES balance_test.cpp job_test.cpp kernel_cache_test.cpp random_test.cpp rowwise_test.cpp
                          stream_test.cpp ../backends/random_program.cpp
          LINKS weft_api_headers)
# At -Og, g++ 12 takes the constructor of std::stop_source for a read of the new object.
target_compile_options(test_runtime PRIVATE -Wno-maybe-uninitialized)
