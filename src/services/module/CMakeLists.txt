weft_layer(module SOURCES link.cpp module.cpp queue.cpp shared_arrays.cpp USES base LINKS rt)
