add_subdirectory(base)
add_subdirectory(formats)

add_library(weft SHARED)
add_library(Weft::weft ALIAS weft)
target_include_directories(weft PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(weft PUBLIC cxx_std_20)
target_link_libraries(weft PRIVATE weft_base)
