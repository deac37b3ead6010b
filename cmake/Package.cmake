# `find_package(Weft)`, from the build tree as well as from an installed one.
include(CMakePackageConfigHelpers)
set(libraries weft weft_client_library)

# A program's source keeps working in every later version, but must be built again for each minor one.
set_target_properties(${libraries} PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(package_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cmake/Weft)
export(TARGETS ${libraries} NAMESPACE Weft:: FILE ${package_folder}/WeftConfig.cmake)
write_basic_package_version_file(${package_folder}/WeftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

if(WEFT_INSTALL)
  include(${CMAKE_CURRENT_LIST_DIR}/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL AND WEFT_BUILD_COMMAND AND NOT SKBUILD)
    include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)
  endif()
endif()
