// From a node's OpenCL C to a Program.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/kernel_cache.hpp"
#include "ir/program.hpp"

namespace weft::opencl_c {

constexpr std::size_t max_source_bytes = 256 << 10;

/// A pointer that the body is given.
struct Point {
  enum class Role : std::uint8_t { input, output, constant };

  std::string name;  // A C identifier.
  Role role;
  DType type;
  int width;
};

struct Kernel {
  std::string body;
  std::string extra;  // What comes before the kernel: helpers, types and macros.
  std::vector<Point> points;
  std::optional<std::int64_t> work_items;
  std::optional<std::int64_t> group_size;  // For a body that runs as written.
};

/// "float4", and back. Nothing for a name that a point cannot have.
std::string type_name(DType type, int width);
std::optional<std::pair<DType, int>> parse_type(std::string_view name);

struct Lifted {
  /// Its ports are the points. A stream's shape is the index space, and a constant's is one axis; so is an input's
  /// where the work-items are given. After that comes the width, if it is over 1.
  std::shared_ptr<const ir::Program> program;
  int dimensions;
};

/// Where the body cannot be lifted for certain, the program is one Native that says why. The result is cached.
/// Throws InputError, with the line, the column and Clang's message, for a body that does not compile.
Lifted lift(const Kernel& kernel, const KernelCache& cache);

/// Without the cache, and as written if so asked.
Lifted translate(const Kernel& kernel, bool as_written = false);

}  // namespace weft::opencl_c
