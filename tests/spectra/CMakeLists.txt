find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)

weft_test(spectra SOURCES mzml_test.cpp DEVICES LINKS weft_formats_headers weft_spectra OpenSSL::Crypto ZLIB::ZLIB)
