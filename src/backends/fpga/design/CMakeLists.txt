weft_layer(fpga
  SOURCES assembler.cpp collectives.cpp describe.cpp design.cpp launcher.cpp routines.cpp settings.cpp sorting.cpp
          storage.cpp top.cpp updates.cpp
  USES fpga_cores)
