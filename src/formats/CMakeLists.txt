find_package(EXPAT REQUIRED)
find_package(FastFloat REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)

weft_layer(formats
  SOURCES colour_map.cpp dx.cpp formats.cpp gzip.cpp input_file.cpp mzml.cpp mzml_array.cpp mzml_output.cpp
          mzml_parser.cpp mzml_rewrite.cpp npy.cpp npy_header.cpp png.cpp pqr.cpp xml.cpp xml_reader.cpp
  USES base
  LINKS EXPAT::EXPAT FastFloat::fast_float OpenSSL::Crypto PNG::PNG ZLIB::ZLIB)
set_source_files_properties(mzml_rewrite.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
