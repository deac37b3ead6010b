weft_test(lift SOURCES bodies.cpp differential_test.cpp lifter_test.cpp random_body.cpp LINKS weft_lift weft_array_headers)
