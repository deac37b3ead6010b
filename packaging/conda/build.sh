#!/usr/bin/env bash
set -euo pipefail

numpress=$PWD/numpress/src/main/cpp
mkdir "$numpress/libmsnumpress"
cp "$numpress/MSNumpress.hpp" "$numpress/libmsnumpress"
"$CXX" -std=c++14 -O2 -fPIC -c "$numpress/MSNumpress.cpp" -o numpress.o
"$AR" rcs libmsnumpress.a numpress.o

CCACHE_DIR=$(realpath "$CCACHE_DIR")
export CXXFLAGS="$CXXFLAGS -isystem $numpress" CMAKE_BUILD_PARALLEL_LEVEL=$CPU_COUNT
export CMAKE_ARGS="$CMAKE_ARGS -DNUMPRESS_LIBRARY=$PWD/libmsnumpress.a -DWEFT_OPENMPI_INCLUDE=$BUILD_PREFIX/include/openmpi-only"
# The build environment's other headers must not be seen.
mkdir "$BUILD_PREFIX/include/openmpi-only"
cp "$BUILD_PREFIX"/include/mpi*.h "$BUILD_PREFIX/include/openmpi-only"
"$PYTHON" -m pip install . --no-deps --no-build-isolation --verbose
