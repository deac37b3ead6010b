weft_test(base SOURCES base_test.cpp LINKS weft_base_headers)
