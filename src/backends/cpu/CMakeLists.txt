find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_package(TBB REQUIRED)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)

weft_device(cpu
  SOURCES device.cpp codegen/arithmetic.cpp codegen/block.cpp codegen/emit.cpp codegen/emit_nest.cpp
          codegen/flat_stage.cpp codegen/jit.cpp codegen/memory.cpp codegen/speculation.cpp
          codegen/target.cpp fourier/plan.cpp fourier/steps.cpp fourier/transform.cpp gemm/panels.cpp gemm/product.cpp
          run/bands.cpp
          run/compact.cpp run/compiled_kernel.cpp run/compiled_nest.cpp run/contract.cpp run/footprint.cpp
          run/geometry.cpp run/launch.cpp run/nth_element.cpp run/pad.cpp run/reduce.cpp run/reducers.cpp run/region.cpp run/scan.cpp run/scatter.cpp
          run/segmented.cpp run/sort.cpp run/tile_runner.cpp run/tiling.cpp run/update.cpp
          run/wavefront.cpp run/workers.cpp
  USES runtime
  LINKS LLVM TBB::tbb PkgConfig::SLEEF ${CMAKE_DL_LIBS})
target_include_directories(weft_cpu SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# These are the hot loops that are not generated.
set_source_files_properties(fourier/transform.cpp run/compact.cpp run/reducers.cpp run/scan.cpp run/nth_element.cpp
  run/segmented.cpp run/sort.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# No vector crosses a call there, and transforms and contractions are defined by their accuracy.
set_source_files_properties(fourier/steps.cpp gemm/panels.cpp PROPERTIES COMPILE_OPTIONS "-Wno-psabi;-ffp-contract=fast")
