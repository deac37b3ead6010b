find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)

weft_test(formats
  SOURCES base64_test.cpp dx_test.cpp formats_test.cpp hdf5_test.cpp jpeg_test.cpp npy_test.cpp npz_test.cpp
          plot_test.cpp png_test.cpp pqr_test.cpp raw_test.cpp table_test.cpp tiff_test.cpp
  DEVICES
  LINKS weft_formats_headers JPEG::JPEG ZLIB::ZLIB)
add_dependencies(test_formats weft_hdf5_module)
target_compile_options(test_formats PRIVATE -O0)

# scripts/fuzz builds and runs the fuzz targets. Compiling them here too keeps them in step, and shows them to the linter.
add_library(fuzz_targets OBJECT ${PROJECT_SOURCE_DIR}/fuzz/targets.cpp)
target_link_libraries(fuzz_targets PRIVATE weft_graph_headers weft_spectra_headers)
target_compile_options(fuzz_targets PRIVATE -O0)
