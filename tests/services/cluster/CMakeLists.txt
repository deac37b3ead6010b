find_package(nlohmann_json REQUIRED)
add_executable(test_actor actor.cpp)
set_target_properties(test_actor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(test_actor PRIVATE weft fmt::fmt)

weft_test(cluster SOURCES modules_test.cpp parts_test.cpp programs_test.cpp
          LINKS weft_cluster weft_driver weft_formats_headers weft_program_objects weft_spectra nlohmann_json::nlohmann_json)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
target_compile_definitions(test_cluster PRIVATE
  WEFT_COMMAND="$<TARGET_FILE:weft_command>" MAKE_SPECTRUM="$<TARGET_FILE:make_spectrum>" ACTOR="$<TARGET_FILE:test_actor>"
  MPIRUN="${PROJECT_SOURCE_DIR}/tests/support/mpirun" SAVED="${PROJECT_SOURCE_DIR}/tests/cluster/saved" GRAPHS="${PROJECT_SOURCE_DIR}/examples/graphs"
  EXAMPLES="${PROJECT_BINARY_DIR}/examples/cluster" CXX_FLAGS="${CMAKE_CXX_FLAGS_${build_type}}")
add_dependencies(test_cluster weft_command make_spectrum test_actor nbody_control nbody_pull)
