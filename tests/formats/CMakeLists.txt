find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)

# The formats need only the base layer, so these tests build without the library and its devices.
add_executable(test_formats
  base64_test.cpp dx_test.cpp formats_test.cpp jpeg_test.cpp npy_test.cpp npz_test.cpp plot_test.cpp png_test.cpp
  pqr_test.cpp raw_test.cpp table_test.cpp)
set_target_properties(test_formats PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(test_formats PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_formats PRIVATE
  weft_base weft_formats GTest::gmock GTest::gtest_main JPEG::JPEG ZLIB::ZLIB)
target_compile_options(test_formats PRIVATE -O0)
gtest_discover_tests(test_formats TEST_PREFIX formats. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# scripts/fuzz builds and runs the fuzz targets. Compiling them here too keeps them in step, and shows them to the linter.
add_library(fuzz_targets OBJECT ${PROJECT_SOURCE_DIR}/fuzz/targets.cpp)
target_link_libraries(fuzz_targets PRIVATE weft_graph_headers weft_spectra_headers)
target_compile_options(fuzz_targets PRIVATE -O0)
