weft_layer(api SOURCES device.cpp job.cpp program.cpp run.cpp source.cpp USES array fpga_export gpu_export runtime)
