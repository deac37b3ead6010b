weft_layer(api SOURCES device.cpp program.cpp run.cpp USES array runtime)
