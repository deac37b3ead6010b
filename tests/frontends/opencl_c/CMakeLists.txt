weft_test(opencl_c SOURCES as_written_test.cpp bodies.cpp differential_test.cpp lifter_test.cpp random_body.cpp
          LINKS weft_opencl_c weft_array_headers weft_gpu_headers)
