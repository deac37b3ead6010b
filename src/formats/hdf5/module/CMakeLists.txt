find_package(HDF5 1.10 REQUIRED COMPONENTS C)
find_path(LZF_INCLUDE lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)

weft_module(hdf5 SOURCES library.cpp reader.cpp writer.cpp LINKS weft_formats_headers HDF5::HDF5 ${LZF_LIBRARY})
target_include_directories(weft_hdf5_module SYSTEM PRIVATE ${LZF_INCLUDE})
