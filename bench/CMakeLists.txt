# Each contender is compiled as its users would compile it.
set(CMAKE_UNITY_BUILD OFF)

find_package(OpenCL REQUIRED)
find_package(OpenMP REQUIRED)
find_package(TBB REQUIRED)
find_library(FFTW fftw3f REQUIRED)
find_library(FFTW_THREADS fftw3f_omp REQUIRED)
find_path(HALIDE_INCLUDE Halide.h PATH_SUFFIXES halide14 REQUIRED)
find_library(HALIDE_LIBRARY Halide14 REQUIRED)
find_path(OPENCV_INCLUDE opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)

add_library(bench_common OBJECT harness.cpp samples.cpp)
target_link_libraries(bench_common PUBLIC weft fmt::fmt)

add_executable(bench_opencl opencl.cpp)
set_target_properties(bench_opencl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bench_opencl PRIVATE bench_common OpenCL::OpenCL)

add_executable(weft_bench
  application_peers.cpp applications.cpp chunks.cpp command.cpp files.cpp halide_peers.cpp
  loop_peers.cpp loops.cpp main.cpp opencv_peers.cpp openmp_peers.cpp overheads.cpp server.cpp workloads.cpp)
set_target_properties(weft_bench PROPERTIES OUTPUT_NAME weft-bench)
target_include_directories(weft_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(weft_bench SYSTEM PRIVATE ${HALIDE_INCLUDE} ${OPENCV_INCLUDE})
target_link_libraries(weft_bench PRIVATE
  bench_common Weft::client weft_client_headers weft_api_headers weft_formats_headers weft_spectra weft_library_headers OpenMP::OpenMP_CXX ${HALIDE_LIBRARY} ${OPENCV_CORE} ${OPENCV_IMGPROC}
  ${FFTW_THREADS} ${FFTW} TBB::tbb)
target_compile_definitions(weft_bench PRIVATE WEFT_COMMAND="$<TARGET_FILE:weft_command>"
                                              BENCH_OPENCL="$<TARGET_FILE:bench_opencl>")
add_dependencies(weft_bench bench_opencl weft_command)
set_source_files_properties(application_peers.cpp loop_peers.cpp openmp_peers.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast;-fno-math-errno")
