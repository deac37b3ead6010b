cmake_minimum_required(VERSION 3.25)
project(Weft VERSION 0.1.0 DESCRIPTION "Array programs, fused and run on vector units" LANGUAGES C CXX)

option(WEFT_BUILD_TESTS "Build the tests and the lessons" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_BENCH "Build the benchmark (needs Halide and OpenCV)" OFF)
option(WEFT_BUILD_COMMAND "Build the command and the server, as well as the libraries" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_EDITOR "Build the editor that the server offers (needs npm)" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_PYTHON "Build the Python package (needs pybind11)" OFF)
option(WEFT_INSTALL "Have `cmake --install` install Weft" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_UNITY_BUILD "Compile several source files at a time, which halves a cold build" ON)

# Most of a file's time goes to the standard library's templates, which a batch instantiates and optimises once.
set(CMAKE_UNITY_BUILD ${WEFT_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# The IR decides where a*b+c is contracted, so the host compiler must not.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off -fno-semantic-interposition)

# With a RUNPATH the loader would skip the search path of a conda environment's Python, and load the system's older
# libexpat or libssl under the name that the environment's own packages then ask for.
if(SKBUILD)
  add_link_options(LINKER:--disable-new-dtags)
endif()

find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Layers.cmake)

# These use the command or its layers.
if(WEFT_BUILD_TESTS OR WEFT_BUILD_BENCH OR WEFT_BUILD_PYTHON)
  set(WEFT_BUILD_COMMAND ON)
endif()

add_subdirectory(src)
if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tools/gpu_check)
  add_subdirectory(tools/lint)
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(WEFT_BUILD_EDITOR)
  add_subdirectory(editor)
endif()
if(WEFT_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(WEFT_BUILD_BENCH)
  add_subdirectory(bench)
endif()
# Last, since it installs what all of the above have made.
include(cmake/Package.cmake)
