// The forms in which devices build a body that runs as written. ../rewriter/ makes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace weft::gpu {

/// The first access of a run that was out of bounds. All is zero before the run.
struct Fault {
  std::int32_t site;   // From 1.
  std::int32_t array;  // From 1, or 0 if the pointer led to none.
  std::int64_t element;
  std::int64_t elements;
};

/// OpenCL C in which an access that is out of bounds is noted, and goes to spare memory. The entry takes further
/// arguments: that memory, which begins with a Fault, and then each array's size in bytes as a ulong.
struct CheckedSource {
  std::string text;
  std::size_t spare_bytes;
  std::vector<std::string> sites;  // "body, line 3".
  std::vector<std::string> arrays;

  std::string describe(const Fault& fault) const;
};

/// Both give nothing if the source's macros cannot be expanded apart from it.
struct Rewriter {
  std::optional<CheckedSource> (*with_checks)(const ir::Native& native);
  /// CUDA C++, which may not compile. Its function 0 takes the entry's arguments, and then as 64-bit numbers the groups
  /// along each of three dimensions, the threads of a group, and the number of dimensions. Its grid has one dimension.
  std::optional<std::string> (*as_cuda)(const ir::Native& native, std::size_t results);
};

/// Throws RunError if the module is missing.
const Rewriter& rewriter();

}  // namespace weft::gpu

extern "C" const weft::gpu::Rewriter* weft_rewriter();
