find_package(GTest REQUIRED)
include(GoogleTest)

# One test program a layer. It waits for every device, unless DEVICES names those that it uses, or is given alone.
#
#   weft_test(NAME SOURCES file... [DEVICES name...] [LINKS library...] [PROPERTIES name value...])
function(weft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;DEVICES;LINKS;PROPERTIES")
  add_executable(test_${name} ${test_SOURCES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE weft weft_base_headers GTest::gmock GTest::gtest_main ${test_LINKS})
  foreach(device IN LISTS test_DEVICES)
    add_dependencies(test_${name} weft_device_${device})
  endforeach()
  if(NOT "DEVICES" IN_LIST ARGN)
    add_dependencies(test_${name} weft_devices cuda_double)
    target_compile_definitions(test_${name} PRIVATE CUDA_DOUBLE="$<TARGET_FILE:cuda_double>")
  endif()
  target_compile_options(test_${name} PRIVATE -Og)
  gtest_discover_tests(test_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES ENVIRONMENT WEFT_CACHE=${PROJECT_BINARY_DIR}/tests/cache ${test_PROPERTIES})
endfunction()

foreach(folder base ir frontends/array frontends/opencl_c frontends/graph compiler runtime runtime/shards backends backends/gpu
               backends/fpga api programs formats spectra services/command services/cluster services/server
               services/workers docs)
  add_subdirectory(${folder})
endforeach()
