find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(TBB REQUIRED)
pkg_check_modules(LIBDEFLATE REQUIRED IMPORTED_TARGET libdeflate)
find_library(NUMPRESS_LIBRARY msnumpress REQUIRED)

weft_layer(spectra
  SOURCES alignment.cpp features.cpp files.cpp mzxml.cpp pipeline.cpp search.cpp signal.cpp signal_output.cpp spectrum.cpp
          mzml/array.cpp mzml/chromatograms.cpp mzml/create.cpp mzml/ibd.cpp mzml/mzml.cpp mzml/numpress.cpp
          mzml/output.cpp mzml/parser.cpp mzml/rewrite.cpp mzml/scan.cpp
          peak_lists/mgf.cpp peak_lists/msp.cpp peak_lists/text.cpp
  USES catalog formats
  LINKS OpenSSL::Crypto PkgConfig::LIBDEFLATE TBB::tbb ${NUMPRESS_LIBRARY})
set_source_files_properties(mzml/create.cpp mzml/rewrite.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
