# A lesson is built and run as a test, which passes if it prints what its text says that it will.
function(weft_lesson name prints)
  add_executable(lesson_${name} ${name}.cpp)
  target_link_libraries(lesson_${name} PRIVATE Weft::weft)
  add_dependencies(lesson_${name} weft_devices)
  add_test(NAME lesson.${name} COMMAND lesson_${name})
  set_tests_properties(lesson.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${prints}" ENVIRONMENT WEFT_CACHE=${PROJECT_BINARY_DIR}/tests/cache)
endfunction()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
weft_lesson(01_eval "^8 9 10 \n11 12 13 21 22 23 \n")
weft_lesson(02_programs "^12 24 36 \n1.5 \n.*'x' takes float32")
weft_lesson(03_stencils "heat: 100\n.*stage ")
weft_lesson(04_reductions_and_folds "^0 2 1 \n3 6 123 \n")
weft_lesson(05_checks "^3 bins\nwarning: the largest count is 900\nerror: a count is negative: -1\n")
weft_lesson(06_streams "^0.5 2 4 6 8 4.5 ")
weft_lesson(07_updates "^16 8 4 2 0 0 \n.*as one native function")

find_package(OpenSSL REQUIRED)
add_executable(make_spectrum make_spectrum.cpp)
target_link_libraries(make_spectrum PRIVATE fmt::fmt OpenSSL::Crypto)

# A configuration names its modules from its own folder, so all go to one. The tests of the cluster run them.
foreach(file match.xml mixed.xml price.xml nbody/nbody.xml nbody/pull.json)
  configure_file(cluster/${file} cluster/${file} COPYONLY)
endforeach()
foreach(module control pull)
  add_executable(nbody_${module} cluster/nbody/${module}.cpp)
  target_link_libraries(nbody_${module} PRIVATE Weft::weft)
  set_target_properties(nbody_${module} PROPERTIES
    OUTPUT_NAME ${module} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cluster/nbody)
endforeach()

# The tests of the server run these.
foreach(name compress fft)
  add_executable(client_${name} clients/${name}.cpp)
  target_link_libraries(client_${name} PRIVATE Weft::client)
endforeach()
