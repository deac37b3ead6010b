# Builds the working tree: rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: weft
  version: 0.1.0

source:
  - path: ../..
  # conda-forge has no MS-Numpress, so its one file is compiled in.
  - url: https://deb.debian.org/debian/pool/main/libm/libmsnumpress/libmsnumpress_1.0.0.orig.tar.gz
    sha256: d3d3bc8beb7e4e0615ad5709db3160106a35239cc43205d36ffcd0a206c1fb8d
    target_directory: numpress

build:
  number: 0
  skip: not linux
  script:
    file: build.sh
    # The build gets no other variables of the caller's. npm needs the first behind a proxy with its own certificate.
    env:
      NODE_EXTRA_CA_CERTS: ${{ env.get("NODE_EXTRA_CA_CERTS", default="") }}
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default=".ccache") }}
  python:
    entry_points:
      - weft = weft.__main__:main

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - ccache
    - cmake
    - ninja
    - nodejs
    - pkg-config
    # Only for its header. One environment cannot hold both MPIs, so the other's is in the host's.
    - openmpi
  host:
    - python
    - pip
    - scikit-build-core
    - pybind11
    - dlpack
    - clangdev 19.1.*
    - libclang13
    - llvmdev 19.1.*
    # From 2.5 the help has another layout, which packaging/command_help.py does not read.
    - cli11 <2.5
    - expat
    - fast_float
    - fmt 9.*
    - hdf5
    - libdeflate
    - libiconv
    - libjpeg-turbo
    - liblzf
    - libpng
    - libsqlite
    - libtiff
    - libzip
    - mpich
    - nlohmann_json
    - ocl-icd
    - opencl-headers
    - openssl
    - poco
    - pugixml
    - sleef
    - spdlog
    - tbb-devel
    - xxhash
    - zlib
    - zstd
  run:
    - python
    - numpy >=1.24
    - libopenblas
    - libclang13 19.1.*
    - libllvm19
    - liblzf
  ignore_run_exports:
    from_package:
      - mpich
      - openmpi

tests:
  - script:
      - python packaging/check_installed.py examples/graphs/fan-scale-add.json
    files:
      source:
        - packaging/check_installed.py
        - examples/graphs/fan-scale-add.json

about:
  summary: Array programs, fused and run on vector units
  license: MIT AND Apache-2.0
  license_file: LICENSE
