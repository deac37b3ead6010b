# Puts the text of files into the binary, as the rows {"NAME", "TEXT"} of a table that the file `table` then holds.
function(weft_embed table pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(rows "")
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(APPEND rows "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${table} CONTENT "@rows@" @ONLY)
endfunction()

weft_embed(verilog.inc verilog/*.v)
weft_layer(fpga_cores
  SOURCES chain.cpp core.cpp datapath.cpp flatten.cpp legalise.cpp memory.cpp operators.cpp timing.cpp unfold.cpp
          verilog.cpp wire.cpp
  ALONE library.cpp
  USES compiler)
target_include_directories(weft_fpga_cores PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
