weft_layer(opencl_c
  SOURCES arithmetic.cpp built_ins.cpp context.cpp expressions.cpp formulas.cpp loops.cpp memory.cpp nesting.cpp
          positions.cpp scatter.cpp source.cpp statements.cpp translate.cpp
  ALONE cache.cpp
  USES ir)

# What one version of the lifter has cached, another must not use.
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS *.cpp *.hpp ../../ir/*.cpp ../../ir/term.hpp)
add_custom_command(OUTPUT fingerprint.inc
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=${inputs}" -DOUTPUT=fingerprint.inc -P ${PROJECT_SOURCE_DIR}/cmake/Fingerprint.cmake
  DEPENDS ${inputs}
  VERBATIM)
add_custom_target(weft_opencl_c_fingerprint DEPENDS fingerprint.inc)
add_dependencies(weft_opencl_c weft_opencl_c_fingerprint)
target_include_directories(weft_opencl_c PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# libclang is in a module of its own, which is loaded when a body is first parsed.
find_path(CLANG_INCLUDE clang-c/Index.h HINTS /usr/lib/llvm-19/include REQUIRED)
find_library(CLANG_LIBRARY NAMES clang-19 clang HINTS /usr/lib/llvm-19/lib REQUIRED)
find_path(CLANG_HEADERS opencl-c-base.h HINTS ${CLANG_INCLUDE}/../lib/clang/19/include REQUIRED)
add_library(weft_cursors OBJECT clang/cursors.cpp)
target_include_directories(weft_cursors SYSTEM PUBLIC ${CLANG_INCLUDE})
target_link_libraries(weft_cursors PUBLIC weft_opencl_c_headers ${CLANG_LIBRARY})
weft_module(parser SOURCES clang/parse.cpp LINKS weft_cursors)

# The one header of Clang's that OpenCL C needs goes with the module, so that an installed Weft needs no other.
configure_file(${CLANG_HEADERS}/opencl-c-base.h ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft/clang/opencl-c-base.h COPYONLY)
