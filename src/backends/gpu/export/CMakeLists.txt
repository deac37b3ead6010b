weft_layer(gpu_export SOURCES host.cpp interface.cpp project.cpp targets.cpp USES gpu)
