weft_device(reference SOURCES reductions.cpp reference.cpp USES runtime)
