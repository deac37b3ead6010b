# The Verilog library goes into the binary, as the rows of a table.
file(GLOB library CONFIGURE_DEPENDS verilog/*.v)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
set(rows "")
foreach(file IN LISTS library)
  cmake_path(GET file STEM module)
  file(READ ${file} text)
  string(APPEND rows "{\"${module}\", R\"verilog(${text})verilog\"},\n")
endforeach()
file(CONFIGURE OUTPUT verilog.inc CONTENT "@rows@" @ONLY)

weft_layer(fpga
  SOURCES chain.cpp core.cpp datapath.cpp describe.cpp design.cpp flatten.cpp host.cpp legalise.cpp library.cpp
          operators.cpp settings.cpp timing.cpp traffic.cpp unfold.cpp verilog.cpp wire.cpp
  USES runtime)
target_include_directories(weft_fpga PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
