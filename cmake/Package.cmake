# `find_package(Weft)`, from the build tree as well as from an installed one.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cmake/Weft)
export(TARGETS weft NAMESPACE Weft:: FILE ${package_folder}/WeftConfig.cmake)
write_basic_package_version_file(${package_folder}/WeftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
