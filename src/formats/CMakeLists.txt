find_package(EXPAT REQUIRED)
find_package(FastFloat REQUIRED)
find_package(Iconv REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PNG REQUIRED)
find_package(TBB REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)

weft_layer(formats
  SOURCES base64.cpp elements.cpp formats.cpp gzip.cpp in_parts.cpp input_file.cpp paths.cpp text_file.cpp dx/dx.cpp
          hdf5/hdf5.cpp image/colour_map.cpp image/exif.cpp image/image.cpp image/jpeg.cpp image/picture.cpp
          image/png.cpp numpy/npy.cpp numpy/npy_header.cpp numpy/npz.cpp pqr/pqr.cpp raw/pipe.cpp raw/raw.cpp
          svg/axis.cpp svg/plot.cpp svg/trace.cpp table/cell.cpp table/lines.cpp table/outline.cpp table/reader.cpp
          table/sample.cpp table/writer.cpp tiff/description.cpp tiff/handle.cpp tiff/pages.cpp tiff/reader.cpp
          tiff/writer.cpp xml/reader.cpp xml/xml.cpp
  USES base
  LINKS EXPAT::EXPAT FastFloat::fast_float Iconv::Iconv JPEG::JPEG nlohmann_json::nlohmann_json OpenSSL::Crypto
        PkgConfig::LIBZIP PNG::PNG TBB::tbb TIFF::TIFF ZLIB::ZLIB)
