find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)

# The package is put together in the build tree, where it can be imported.
set(package ${PROJECT_BINARY_DIR}/python/weft)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/weft weft/*.py weft/*.pyi weft/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weft/${file} ${package}/${file} SYMBOLIC)
endforeach()

# pybind11 does not keep to Python's stable ABI, so each version of Python has an extension of its own.
function(weft_extension target python)
  execute_process(COMMAND ${python} -c "import sysconfig as s; print(s.get_path('include'), s.get_config_var('EXT_SUFFIX'), sep=';', end='')"
                  OUTPUT_VARIABLE answer COMMAND_ERROR_IS_FATAL ANY)
  list(POP_FRONT answer headers suffix)
  add_library(${target} MODULE
    core/buffers.cpp core/device_arrays.cpp core/files.cpp core/guard.cpp core/interruptible.cpp core/language.cpp
    core/module.cpp core/runner.cpp core/spectra.cpp core/statements.cpp core/variant.cpp)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME _core SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${target} SYSTEM PRIVATE ${headers} ${pybind11_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE weft_api_headers weft_program_objects weft_spectra Weft::client)
  target_compile_definitions(${target} PRIVATE WEFT_CALLER={})
  add_dependencies(${target} weft_devices)
  set_property(GLOBAL APPEND PROPERTY weft_extensions ${target})
endfunction()
set_source_files_properties(core/module.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

weft_extension(weft_python ${Python_EXECUTABLE})
set(WEFT_OTHER_PYTHONS "" CACHE STRING "Interpreters of other versions, for which to build extensions too")
foreach(python IN LISTS WEFT_OTHER_PYTHONS)
  list(FIND WEFT_OTHER_PYTHONS ${python} place)
  weft_extension(weft_python_${place} ${python})
endforeach()

if(WEFT_BUILD_TESTS)
  file(GLOB modules CONFIGURE_DEPENDS tests/test_*.py)
  foreach(module IN LISTS modules)
    cmake_path(GET module STEM name)
    add_test(NAME python.${name} COMMAND ${Python_EXECUTABLE} -m pytest --quiet -p no:cacheprovider ${module})
    set_tests_properties(python.${name} PROPERTIES ENVIRONMENT
      "PYTHONPATH=${PROJECT_BINARY_DIR}/python;WEFT_BUILD=${PROJECT_BINARY_DIR};WEFT_CACHE=${PROJECT_BINARY_DIR}/tests/cache")
  endforeach()
endif()
