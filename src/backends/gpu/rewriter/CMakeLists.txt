# It needs libclang, so it is a module that is loaded when a body first runs as written.
weft_layer(rewriter SOURCES checks.cpp cuda.cpp cuda_prelude.cpp module.cpp splicer.cpp USES gpu opencl_c LINKS weft_cursors)
add_library(weft_rewriter_module MODULE)
target_link_libraries(weft_rewriter_module PRIVATE weft_rewriter weft_cursors weft_opencl_c weft)
set_target_properties(weft_rewriter_module PROPERTIES
  PREFIX "" OUTPUT_NAME rewriter LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft)
add_dependencies(weft_devices weft_rewriter_module)
