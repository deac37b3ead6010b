find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
weft_layer(cli
  SOURCES describe.cpp main.cpp remote.cpp
  USES cluster server
  LINKS CLI11::CLI11 nlohmann_json::nlohmann_json)
# It only reads words and prints, and CLI11 is slow to optimise.
target_compile_options(weft_cli PRIVATE $<$<CONFIG:Release>:-Og>)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

add_executable(weft_command)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_command PRIVATE
  weft_cli weft_cluster weft_driver weft_formats_headers weft_program_objects weft_server weft_spectra Weft::client)
add_dependencies(weft_command weft_devices)
