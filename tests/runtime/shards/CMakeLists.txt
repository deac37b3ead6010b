weft_test(shards SOURCES parts_test.cpp DEVICES LINKS weft_api_headers)

# One program that all ranks of a launch run together, so it is one test for each number of ranks.
add_executable(test_on_ranks on_ranks_test.cpp ../../backends/random_program.cpp)
set_target_properties(test_on_ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(test_on_ranks PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_on_ranks PRIVATE weft weft_api_headers GTest::gmock GTest::gtest_main)
target_compile_definitions(test_on_ranks PRIVATE CUDA_DOUBLE="$<TARGET_FILE:cuda_double>")
target_compile_options(test_on_ranks PRIVATE -Og)
add_dependencies(test_on_ranks weft_devices cuda_double)

function(weft_test_on_ranks ranks name filter)
  add_test(NAME shards.On${ranks}Ranks.${name}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/support/mpirun -n ${ranks} $<TARGET_FILE:test_on_ranks>
                   --gtest_filter=${filter} --gtest_brief=1 --gtest_break_on_failure)
  set_tests_properties(shards.On${ranks}Ranks.${name} PROPERTIES
                       ENVIRONMENT WEFT_CACHE=${PROJECT_BINARY_DIR}/tests/cache PROCESSORS 2)
endfunction()
foreach(ranks 2 3 7)
  weft_test_on_ranks(${ranks} RandomPrograms RandomPrograms.*)
endforeach()
weft_test_on_ranks(6 RandomProgramsOnTwoAxes RandomPrograms.OnTwoAxes)
weft_test_on_ranks(3 Kernels Kernels.*)
weft_test_on_ranks(4 Kernels Kernels.*:Calls.*)
weft_test_on_ranks(2 KernelsUnderMpich Kernels.*:Calls.*)
set_property(TEST shards.On2Ranks.KernelsUnderMpich APPEND PROPERTY ENVIRONMENT WEFT_TEST_MPI=mpich)
