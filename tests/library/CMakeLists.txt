weft_test(library SOURCES library_test.cpp LINKS weft_library_headers weft_ir_headers)
