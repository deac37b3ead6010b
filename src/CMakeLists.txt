add_library(weft SHARED)
add_custom_target(weft_devices)

foreach(folder base ir autodiff frontends compiler runtime backends api programs services)
  add_subdirectory(${folder})
endforeach()
if(WEFT_BUILD_COMMAND)
  add_subdirectory(formats)
  add_subdirectory(spectra)
endif()

set(library_layers base ir autodiff array compiler runtime gpu gpu_export fpga fpga_export api library module workers)
list(TRANSFORM library_layers PREPEND weft_)
target_link_libraries(weft PRIVATE ${library_layers})
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(weft PUBLIC cxx_std_20)

# The devices link the library, so it cannot depend on them. What users link depends on both.
add_library(weft_with_devices INTERFACE)
add_library(Weft::weft ALIAS weft_with_devices)
target_link_libraries(weft_with_devices INTERFACE weft)
add_dependencies(weft_with_devices weft_devices)
