weft_test(opencl_c SOURCES bodies.cpp differential_test.cpp lifter_test.cpp random_body.cpp LINKS weft_opencl_c weft_array_headers)
