weft_device(reference SOURCES reference.cpp USES runtime)
