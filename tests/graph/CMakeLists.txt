find_package(nlohmann_json REQUIRED)
weft_test(graph SOURCES graph_test.cpp LINKS weft_catalog weft_graph weft_lift nlohmann_json::nlohmann_json)
