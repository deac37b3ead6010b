weft_test(compile SOURCES planner_test.cpp DEVICES LINKS weft_compile_headers weft_array_headers)
