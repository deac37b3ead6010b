find_package(EXPAT REQUIRED)
find_package(FastFloat REQUIRED)
find_package(JPEG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PNG REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LIBDEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
find_library(NUMPRESS_LIBRARY msnumpress REQUIRED)

weft_layer(formats
  SOURCES colour_map.cpp dx.cpp exif.cpp formats.cpp gzip.cpp image.cpp in_parts.cpp input_file.cpp jpeg.cpp mzml.cpp
          mzml_array.cpp mzml_chromatograms.cpp mzml_output.cpp mzml_parser.cpp mzml_pipeline.cpp mzml_rewrite.cpp npy.cpp
          npy_header.cpp npz.cpp numpress.cpp picture.cpp pipe.cpp plot.cpp plot_axis.cpp plot_trace.cpp png.cpp pqr.cpp
          raw.cpp table_cell.cpp table_lines.cpp table_outline.cpp table_reader.cpp table_sample.cpp table_writer.cpp
          text_file.cpp xml.cpp xml_reader.cpp
  USES base
  LINKS EXPAT::EXPAT FastFloat::fast_float JPEG::JPEG OpenSSL::Crypto PkgConfig::LIBDEFLATE PkgConfig::LIBZIP PNG::PNG
        TBB::tbb ZLIB::ZLIB ${NUMPRESS_LIBRARY})
set_source_files_properties(mzml_rewrite.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
