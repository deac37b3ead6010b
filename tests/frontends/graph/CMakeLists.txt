find_package(nlohmann_json REQUIRED)
weft_test(graph SOURCES graph_test.cpp nodes_test.cpp LINKS weft_program_objects nlohmann_json::nlohmann_json)
