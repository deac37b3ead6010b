# The Debian package that `cpack` makes.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME weft)
set(CPACK_PACKAGE_CONTACT "The Weft authors")
set(CPACK_PACKAGE_DESCRIPTION "\
Weft fuses whole-array expressions and graphs of OpenCL C nodes, and compiles
them for a processor's vector units, for OpenCL or for CUDA.

This package has the command, the server, the C++ libraries and their headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# dpkg-shlibdeps reads every binary, the modules too.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0 | liblapack3, openmpi-bin | mpich, pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, make, slurm-client, verilator, yosys")

# For packages that link the libraries. CPack's own generator of this file warns about every module.
get_target_property(interface weft SOVERSION)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/shlibs)
file(CONFIGURE OUTPUT ${CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA} CONTENT [[
libweft ${interface} weft (= ${PROJECT_VERSION})
libweft-client ${interface} weft (= ${PROJECT_VERSION})
]])

include(CPack)
