# It uses no other layer: the standard programs get no private door.
weft_layer(library
  SOURCES blur.cpp charge_map.cpp compress.cpp daubechies.cpp denoise.cpp match.cpp nbody.cpp noise.cpp peaks.cpp price.cpp)

# Their catalog entries, which only the command and Python need.
if(WEFT_BUILD_COMMAND)
  weft_layer(programs
    SOURCES blur_entry.cpp catalog.cpp charge_map_entry.cpp compress_entry.cpp copy_entry.cpp denoise_entry.cpp
            fft_entry.cpp match_entry.cpp nbody_entry.cpp operation_entries.cpp price_entry.cpp workflow_entries.cpp
    USES graph)
  add_library(weft_program_objects INTERFACE)
  foreach(layer catalog graph opencl_c programs)
    target_link_libraries(weft_program_objects INTERFACE weft_${layer} $<TARGET_OBJECTS:weft_${layer}>)
  endforeach()
endif()
