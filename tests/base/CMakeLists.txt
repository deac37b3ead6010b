weft_test(base SOURCES base_test.cpp DEVICES)
