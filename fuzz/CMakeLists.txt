# A project of its own, so that only the readers are built with libFuzzer's instrumentation.
# scripts/fuzz drives it.
cmake_minimum_required(VERSION 3.25)
project(WeftFuzz VERSION 0.0.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=address,undefined,fuzzer)

find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(../cmake/Layers.cmake)
add_subdirectory(../src/base base)
add_subdirectory(../src/formats formats)
add_library(weft_catalog_headers INTERFACE)
add_subdirectory(../src/spectra spectra)

# The graph's layer needs the whole compiler, so only what reads a document is taken from it.
set(graph_reader frontends/catalog/settings.cpp frontends/graph/graph.cpp frontends/graph/kernel_reader.cpp
                 frontends/opencl_c/source.cpp ir/op.cpp ir/scalar.cpp)
list(TRANSFORM graph_reader PREPEND ../src/)
add_executable(weft-fuzz targets.cpp ${graph_reader})
target_include_directories(weft_catalog_headers INTERFACE ../src)
target_include_directories(weft_base_headers INTERFACE ../include)
target_link_libraries(weft-fuzz PRIVATE weft_base weft_formats weft_spectra fmt::fmt)
