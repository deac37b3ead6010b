find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(TBB REQUIRED)
pkg_check_modules(LIBDEFLATE REQUIRED IMPORTED_TARGET libdeflate)
find_library(NUMPRESS_LIBRARY msnumpress REQUIRED)

weft_layer(spectra
  SOURCES read.cpp signal.cpp signal_output.cpp mzml/array.cpp mzml/chromatograms.cpp mzml/mzml.cpp mzml/numpress.cpp
          mzml/output.cpp mzml/parser.cpp mzml/pipeline.cpp mzml/rewrite.cpp
  USES catalog formats
  LINKS OpenSSL::Crypto PkgConfig::LIBDEFLATE TBB::tbb ${NUMPRESS_LIBRARY})
set_source_files_properties(mzml/rewrite.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
