add_library(weft_samples STATIC samples.cpp)
target_include_directories(weft_samples PUBLIC ..)
target_link_libraries(weft_samples PUBLIC weft PRIVATE weft_formats_headers weft_program_objects fmt::fmt)

add_executable(weft_gpu_check main.cpp)
set_target_properties(weft_gpu_check PROPERTIES OUTPUT_NAME weft-gpu-check)
target_link_libraries(weft_gpu_check PRIVATE weft_api_headers weft_samples fmt::fmt)
add_dependencies(weft_gpu_check weft_devices)
