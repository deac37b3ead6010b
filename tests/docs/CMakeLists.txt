# Some samples import the Python package. A build without it, such as the one with the sanitizers, runs none.
if(WEFT_BUILD_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME docs.samples
    COMMAND ${Python_EXECUTABLE} -m pytest --quiet -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(docs.samples PROPERTIES ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
endif()
