# What `cmake --install` puts in a prefix. No file there names the prefix, so it can be moved.
# In a wheel (SKBUILD), the prefix is the Python package's folder.
include(GNUInstallDirs)

# Has a target that is installed in `folder` find the libraries by the way from there.
function(weft_find_libraries_from folder target)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH way ${folder} ${CMAKE_INSTALL_FULL_LIBDIR})
  string(REGEX REPLACE "/$" "" path "$ORIGIN/${way}")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${path})
endfunction()

function(weft_install folder)
  foreach(target IN LISTS ARGN)
    weft_find_libraries_from(${folder} ${target})
    install(TARGETS ${target} DESTINATION ${folder})
  endforeach()
endfunction()

# Where the library looks for its modules.
set(module_folder ${CMAKE_INSTALL_LIBDIR}/weft)
# A wheel cannot hold links.
set(links "")
set(data_folder ${CMAKE_INSTALL_DATADIR})
set(manual_folder ${CMAKE_INSTALL_MANDIR})
if(SKBUILD)
  set(links NAMELINK_SKIP)
  set(data_folder ${SKBUILD_DATA_DIR}/share)
  set(manual_folder ${data_folder}/man)
  get_property(extensions GLOBAL PROPERTY weft_extensions)
  weft_install(. ${extensions})
endif()

weft_find_libraries_from(${CMAKE_INSTALL_LIBDIR} weft_client_library)
install(TARGETS ${libraries} EXPORT Weft LIBRARY ${links} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/weft TYPE INCLUDE)
install(EXPORT Weft NAMESPACE Weft:: FILE WeftConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Weft)
install(FILES ${package_folder}/WeftConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Weft)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${data_folder}/doc/weft RENAME copyright)

get_target_property(modules weft_devices MANUALLY_ADDED_DEPENDENCIES)
foreach(module IN LISTS modules)
  get_target_property(built_in ${module} LIBRARY_OUTPUT_DIRECTORY)
  file(RELATIVE_PATH place ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${built_in})
  weft_install(${CMAKE_INSTALL_LIBDIR}/${place} ${module})
endforeach()

if(TARGET weft_parser_module)
  install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft/clang DESTINATION ${module_folder})
endif()

if(TARGET weft_editor)
  install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft/editor DESTINATION ${module_folder})
endif()

if(WEFT_BUILD_COMMAND)
  weft_install(${CMAKE_INSTALL_BINDIR} weft_command)
  install(FILES ${PROJECT_SOURCE_DIR}/docs/openapi.json DESTINATION ${module_folder})

  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  set(pages ${PROJECT_BINARY_DIR}/manual)
  file(GLOB generator CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/packaging/*.py)
  add_custom_command(OUTPUT ${pages}/weft.1 ${pages}/weft ${pages}/_weft
    COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/packaging/write_manual.py $<TARGET_FILE:weft_command> ${pages}
    DEPENDS weft_command ${generator}
    COMMENT "Writing the man page and the completions"
    VERBATIM)
  add_custom_target(weft_manual ALL DEPENDS ${pages}/weft.1)
  install(FILES ${pages}/weft.1 DESTINATION ${manual_folder}/man1)
  install(FILES ${pages}/weft DESTINATION ${data_folder}/bash-completion/completions)
  install(FILES ${pages}/_weft DESTINATION ${data_folder}/zsh/site-functions)
endif()
