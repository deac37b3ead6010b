# Every folder of src/ is a layer: an object library that sees only its own headers and those of the layers it names.
# A layer's include root holds one link, NAME -> src/NAME, so `#include "NAME/x.hpp"` fails anywhere else.
#
# In a unity build the SOURCES are compiled several at a time, so names at file scope must differ within a layer. Those
# under ALONE are compiled each by itself.
#
#   weft_layer(NAME SOURCES file... [ALONE file...] [USES layer...] [LINKS library...])
function(weft_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;ALONE;USES;LINKS")
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)

  add_library(weft_${name}_headers INTERFACE)
  target_include_directories(weft_${name}_headers INTERFACE ${root} ${PROJECT_SOURCE_DIR}/include)
  foreach(used IN LISTS layer_USES)
    target_link_libraries(weft_${name}_headers INTERFACE weft_${used}_headers)
  endforeach()

  add_library(weft_${name} OBJECT ${layer_SOURCES} ${layer_ALONE})
  set_source_files_properties(${layer_ALONE} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(weft_${name} PUBLIC weft_${name}_headers PRIVATE fmt::fmt ${layer_LINKS})
endfunction()
