weft_layer(standalone SOURCES host.cpp interface.cpp project.cpp targets.cpp USES gpu)
