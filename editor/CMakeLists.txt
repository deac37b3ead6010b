find_program(NPM npm REQUIRED)
find_program(NODE node REQUIRED)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft/editor)
set(installed ${here}/node_modules/.weft-installed)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/* ${PROJECT_SOURCE_DIR}/examples/graphs/*.json)

add_custom_command(OUTPUT ${installed}
  COMMAND ${NPM} ci --ignore-scripts --include=dev --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch ${installed}
  DEPENDS package-lock.json
  WORKING_DIRECTORY ${here}
  COMMENT "Installing the editor's packages"
  VERBATIM)
add_custom_command(OUTPUT ${folder}/main.js
  COMMAND ${NODE} build.js ${folder}
  DEPENDS ${installed} ${sources} build.js tsconfig.json
  WORKING_DIRECTORY ${here}
  COMMENT "Bundling the editor"
  VERBATIM)
add_custom_target(weft_editor ALL DEPENDS ${folder}/main.js)

if(WEFT_BUILD_TESTS)
  set(environment
    WEFT_COMMAND=$<TARGET_FILE:weft_command>
    WEFT_MAKE_SPECTRUM=$<TARGET_FILE:make_spectrum>
    WEFT_CACHE=${PROJECT_BINARY_DIR}/tests/cache)
  file(GLOB specs CONFIGURE_DEPENDS tests/*.spec.ts)
  foreach(spec IN LISTS specs)
    cmake_path(GET spec STEM name)
    add_test(NAME editor.${name}
      COMMAND ${NPM} test -- ${name}.spec.ts --output ${CMAKE_CURRENT_BINARY_DIR}/test-results/${name}
      WORKING_DIRECTORY ${here})
    set_tests_properties(editor.${name} PROPERTIES ENVIRONMENT "${environment}" PROCESSORS 2 TIMEOUT 600)
  endforeach()
endif()
