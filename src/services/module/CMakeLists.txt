weft_layer(module SOURCES link.cpp module.cpp shared_arrays.cpp USES workers LINKS rt)
