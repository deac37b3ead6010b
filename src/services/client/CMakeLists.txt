find_package(nlohmann_json REQUIRED)
find_package(Poco REQUIRED COMPONENTS Net NetSSL)
weft_layer(client SOURCES connection.cpp json.cpp server.cpp USES base LINKS Poco::NetSSL)
target_link_libraries(weft_client_headers INTERFACE nlohmann_json::nlohmann_json)

# A library of its own, so that local programs do not load POCO.
add_library(weft_client_library SHARED)
add_library(Weft::client ALIAS weft_client_library)
set_target_properties(weft_client_library PROPERTIES OUTPUT_NAME weft-client EXPORT_NAME client)
target_link_libraries(weft_client_library PUBLIC weft PRIVATE weft_client)
