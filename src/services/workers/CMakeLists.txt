weft_layer(workers SOURCES channel.cpp worker.cpp USES base)
