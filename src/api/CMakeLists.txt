weft_layer(api SOURCES device.cpp files.cpp job.cpp program.cpp run.cpp source.cpp
  USES array formats fpga_export gpu_export runtime)
