#!/usr/bin/env bash
set -euo pipefail

numpress=$PWD/numpress/src/main/cpp
install -D "$numpress/MSNumpress.hpp" "$numpress/libmsnumpress/MSNumpress.hpp"
"$CXX" -std=c++14 -O2 -fPIC -c "$numpress/MSNumpress.cpp" -o numpress.o
"$AR" rcs libmsnumpress.a numpress.o

# Open MPI's headers alone, since the build environment's others must not be seen.
openmpi=$BUILD_PREFIX/include/openmpi-only
install -D -t "$openmpi" "$BUILD_PREFIX"/include/mpi*.h

CCACHE_DIR=$(realpath "$CCACHE_DIR")
export CXXFLAGS="$CXXFLAGS -isystem $numpress" CMAKE_BUILD_PARALLEL_LEVEL=$CPU_COUNT
export CMAKE_ARGS="$CMAKE_ARGS -DNUMPRESS_LIBRARY=$PWD/libmsnumpress.a -DWEFT_OPENMPI_INCLUDE=$openmpi"
"$PYTHON" -m pip install . --no-deps --no-build-isolation --verbose --config-settings build-dir=build
