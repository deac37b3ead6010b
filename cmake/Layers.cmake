# Every folder of src/ is a layer: an object library that sees only its own headers and those of the layers it names.
# A layer's include root holds one link, NAME -> src/NAME, so `#include "NAME/x.hpp"` fails anywhere else.
#
#   weft_layer(NAME SOURCES file... [USES layer...] [LINKS library...])
function(weft_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;LINKS")
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)

  add_library(weft_${name}_headers INTERFACE)
  target_include_directories(weft_${name}_headers INTERFACE ${root} ${PROJECT_SOURCE_DIR}/include)
  foreach(used IN LISTS layer_USES)
    target_link_libraries(weft_${name}_headers INTERFACE weft_${used}_headers)
  endforeach()

  add_library(weft_${name} OBJECT ${layer_SOURCES})
  target_link_libraries(weft_${name} PUBLIC weft_${name}_headers PRIVATE fmt::fmt ${layer_LINKS})
endfunction()
