weft_test(ir SOURCES graph_test.cpp index_test.cpp serialise_test.cpp validate_test.cpp DEVICES reference LINKS weft_ir_headers)
target_compile_definitions(test_ir PRIVATE SAVED_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/saved")
