find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)

weft_test(formats
  SOURCES dx_test.cpp formats_test.cpp mzml_test.cpp npy_test.cpp png_test.cpp pqr_test.cpp
  LINKS weft_formats OpenSSL::Crypto ZLIB::ZLIB)
