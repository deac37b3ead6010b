weft_embed(files.inc files/*)
weft_layer(fpga_export SOURCES host_library.cpp project.cpp sample.cpp synthesis.cpp USES fpga runtime)
target_include_directories(weft_fpga_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
