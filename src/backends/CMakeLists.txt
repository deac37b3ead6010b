# A device is a layer of its own, built as a module in the folder where the library looks for them.
function(weft_device name)
  weft_layer(${name} ${ARGN})
  add_library(weft_device_${name} MODULE)
  target_link_libraries(weft_device_${name} PRIVATE weft_${name} weft)
  target_link_options(weft_device_${name} PRIVATE LINKER:--no-undefined)
  set_target_properties(weft_device_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft/devices)
  add_dependencies(weft_devices weft_device_${name})
endfunction()

foreach(folder reference cpu gpu/codegen gpu/export gpu/opencl gpu/cuda fpga/codegen fpga/design fpga/export fpga/sim)
  add_subdirectory(${folder})
endforeach()
if(WEFT_BUILD_COMMAND)
  add_subdirectory(gpu/rewriter)
endif()
