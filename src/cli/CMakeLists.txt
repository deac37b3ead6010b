find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
weft_layer(cli
  SOURCES arrays.cpp describe.cpp inputs.cpp interruption.cpp invocation.cpp main.cpp outputs.cpp port_files.cpp
          progress.cpp report.cpp run.cpp spectra.cpp
  USES api formats graph LINKS CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

add_executable(weft_command)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_command PRIVATE weft_cli weft_catalog weft_formats weft_graph weft_lift weft)
add_dependencies(weft_command weft_devices)
