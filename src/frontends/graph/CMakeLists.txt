find_package(nlohmann_json REQUIRED)

weft_layer(graph SOURCES entry.cpp graph.cpp kernel_reader.cpp members.cpp nodes.cpp USES array catalog opencl_c LINKS nlohmann_json::nlohmann_json)
