weft_test(compiler SOURCES planner_test.cpp schedule_test.cpp DEVICES LINKS weft_compiler_headers weft_array_headers)
