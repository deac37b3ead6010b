weft_layer(api SOURCES device.cpp job.cpp program.cpp run.cpp source.cpp USES array chunks fpga standalone)
