# A layer is a folder under src/ built as an object library. It sees only its own headers and those of the layers that
# it names: its include root holds one link, to its own folder, so `#include "FOLDER/x.hpp"` fails anywhere else.
#
# In a unity build the SOURCES are compiled several at a time, so names at file scope must differ within a layer. Those
# under ALONE are compiled each by itself.
#
#   weft_layer(NAME SOURCES file... [ALONE file...] [USES layer...] [LINKS library...])
function(weft_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;ALONE;USES;LINKS")
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(RELATIVE_PATH folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../src ${CMAKE_CURRENT_SOURCE_DIR})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)

  add_library(weft_${name}_headers INTERFACE)
  target_include_directories(weft_${name}_headers INTERFACE ${root} ${PROJECT_SOURCE_DIR}/include)
  foreach(used IN LISTS layer_USES)
    target_link_libraries(weft_${name}_headers INTERFACE weft_${used}_headers)
  endforeach()

  add_library(weft_${name} OBJECT ${layer_SOURCES} ${layer_ALONE})
  set_source_files_properties(${layer_ALONE} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(weft_${name} PRIVATE WEFT_CALLER={})
  target_link_libraries(weft_${name} PUBLIC weft_${name}_headers PRIVATE fmt::fmt ${layer_LINKS})
endfunction()
