find_package(Boost REQUIRED COMPONENTS context)

add_library(cuda_double MODULE cuda_double/compiler.cpp cuda_double/driver.cpp cuda_double/groups.cpp)
set_target_properties(cuda_double PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
target_include_directories(cuda_double PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(cuda_double PRIVATE HOST_COMPILER="${CMAKE_CXX_COMPILER}")
target_link_libraries(cuda_double PRIVATE weft_base_headers Boost::context ${CMAKE_DL_LIBS})
# The sanitizers do not follow its fibres.
target_compile_options(cuda_double PRIVATE -fno-sanitize=all)

add_library(keep_buffers MODULE keep_buffers.cpp)
set_target_properties(keep_buffers PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)

weft_test(gpu SOURCES collectives_test.cpp cuda_test.cpp export_test.cpp opencl_test.cpp residence_test.cpp
                      schedule_test.cpp soft_float_test.cpp
                      ../random_program.cpp
          LINKS weft_api_headers weft_gpu_headers weft_samples)
target_compile_definitions(test_gpu PRIVATE GPU_CHECK="$<TARGET_FILE:weft_gpu_check>"
                                            KEEP_BUFFERS="$<TARGET_FILE:keep_buffers>")
add_dependencies(test_gpu keep_buffers weft_gpu_check)
