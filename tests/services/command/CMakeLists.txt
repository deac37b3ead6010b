find_package(nlohmann_json REQUIRED)
weft_test(command SOURCES command_test.cpp fpga_test.cpp graphs_test.cpp labels_test.cpp safety_test.cpp streaming_test.cpp
          LINKS weft_formats_headers weft_spectra nlohmann_json::nlohmann_json)
target_compile_definitions(test_command PRIVATE WEFT_COMMAND="$<TARGET_FILE:weft_command>" MAKE_SPECTRUM="$<TARGET_FILE:make_spectrum>"
                                            SAVED="${PROJECT_SOURCE_DIR}/tests/cli/saved" GRAPHS="${PROJECT_SOURCE_DIR}/examples/graphs")
add_dependencies(test_command weft_command make_spectrum)
