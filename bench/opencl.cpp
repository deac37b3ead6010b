// The charge map on the OpenCL device. It is a program of its own, as Halide's LLVM and PoCL's cannot share a process.
#include <fmt/core.h>

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <cstdio>

#include "samples.hpp"

namespace weft::bench {
namespace {

// As one would write it for a processor: sixteen points a work-item, with relaxed arithmetic.
Run by_hand(const Buffer& atoms, const Buffer& result) {
  constexpr std::size_t lanes = 16;
  constexpr const char* source = R"(
    kernel void potential(global const float4* atoms, global float16* map) {
      const float x = get_global_id(1) * SPACING;
      const float16 y = (get_global_id(0) * 16 + (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)) * SPACING;
      float16 total = 0;
      for (int k = 0; k < ATOMS; ++k) {
        const float4 atom = atoms[k];
        total += atom.w * rsqrt(atom.z * atom.z + (x - atom.x) * (x - atom.x) + (y - atom.y) * (y - atom.y));
      }
      map[get_global_id(1) * get_global_size(0) + get_global_id(0)] = total;
    })";
  const cl::Context context(CL_DEVICE_TYPE_DEFAULT);
  const cl::Program program(context, source);
  program.build(
      fmt::format("-cl-fast-relaxed-math -DSPACING={}f -DATOMS={}", grid_spacing, atoms.extents()[0]).c_str());
  const cl::Buffer in(context, CL_MEM_COPY_HOST_PTR, atoms.byte_size(), atoms.mutable_data());
  const cl::Buffer out(context, CL_MEM_WRITE_ONLY, result.byte_size());
  cl::Kernel kernel(program, "potential");
  kernel.setArg(0, in);
  kernel.setArg(1, out);
  // NOLINTNEXTLINE(bugprone-exception-escape): copying a handle throws only if it is not valid.
  return [kernel, in, out, result, queue = cl::CommandQueue(context)] {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(result.extents()[1] / lanes, result.extents()[0]));
    queue.enqueueReadBuffer(out, CL_TRUE, 0, result.byte_size(), result.mutable_data());
  };
}

}  // namespace
}  // namespace weft::bench

// The argument is a folder for the kernel caches.
int main(int count, char** arguments) {
  using namespace weft::bench;
  try {
    const std::filesystem::path scratch = count > 1 ? arguments[1] : ".";
    const weft::Buffer atoms = random_atoms();
    for (const int scale : {1, 10}) {
      Workload workload = charge_map_of(atoms, scale, scratch / fmt::format("opencl-{}", scale), "opencl");
      workload.name += ", on `opencl`";
      workload.contenders["OpenCL C"] = std::bind_front(by_hand, atoms);
      print_beside_peer(workload);
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weft-bench: %s\n", error.what());
    return 1;
  }
}
