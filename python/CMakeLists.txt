find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# The package is put together in the build tree, where it can be imported.
set(package ${PROJECT_BINARY_DIR}/python/weft)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/weft weft/*.py weft/*.pyi weft/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weft/${file} ${package}/${file} SYMBOLIC)
endforeach()

Python_add_library(weft_python MODULE WITH_SOABI
  core/buffers.cpp core/device_arrays.cpp core/files.cpp core/guard.cpp core/interruptible.cpp core/language.cpp core/module.cpp
  core/runner.cpp core/spectra.cpp core/statements.cpp core/variant.cpp)
set_target_properties(weft_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
target_link_libraries(weft_python PRIVATE
  pybind11::headers weft_api_headers weft_formats weft_program_objects weft_spectra Weft::client)
target_compile_definitions(weft_python PRIVATE WEFT_CALLER={})
set_source_files_properties(core/module.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
add_dependencies(weft_python weft_devices)

if(WEFT_BUILD_TESTS)
  file(GLOB modules CONFIGURE_DEPENDS tests/test_*.py)
  foreach(module IN LISTS modules)
    cmake_path(GET module STEM name)
    add_test(NAME python.${name} COMMAND ${Python_EXECUTABLE} -m pytest --quiet -p no:cacheprovider ${module})
    set_tests_properties(python.${name} PROPERTIES ENVIRONMENT
      "PYTHONPATH=${PROJECT_BINARY_DIR}/python;WEFT_BUILD=${PROJECT_BINARY_DIR};WEFT_CACHE=${PROJECT_BINARY_DIR}/tests/cache")
  endforeach()
endif()
