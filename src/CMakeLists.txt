add_library(weft SHARED)
add_custom_target(weft_devices)

# A module that the library loads at run time, as lib/weft/NAME.so.
#
#   weft_module(NAME SOURCES file... LINKS library...)
function(weft_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;LINKS")
  add_library(weft_${name}_module MODULE ${module_SOURCES})
  target_link_libraries(weft_${name}_module PRIVATE weft ${module_LINKS})
  set_target_properties(weft_${name}_module PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft)
  add_dependencies(weft_devices weft_${name}_module)
endfunction()

foreach(folder base formats formats/hdf5/module ir autodiff frontends compiler runtime backends api programs services)
  add_subdirectory(${folder})
endforeach()
if(WEFT_BUILD_COMMAND)
  add_subdirectory(spectra)
endif()

set(library_layers base formats ir autodiff array compiler runtime gpu gpu_export fpga_cores fpga fpga_export api library module workers)
list(TRANSFORM library_layers PREPEND weft_)
target_link_libraries(weft PRIVATE ${library_layers})
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(weft PUBLIC cxx_std_20)

# The devices link the library, so it cannot depend on them. What users link depends on both.
add_library(weft_with_devices INTERFACE)
add_library(Weft::weft ALIAS weft_with_devices)
target_link_libraries(weft_with_devices INTERFACE weft)
add_dependencies(weft_with_devices weft_devices)
