weft_layer(api SOURCES device.cpp program.cpp run.cpp source.cpp USES array standalone)
