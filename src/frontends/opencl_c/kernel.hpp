// From a node's OpenCL C to a Program.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/kernel_cache.hpp"
#include "ir/program.hpp"

namespace weft::opencl_c {

constexpr std::size_t max_source_bytes = 256 << 10;

/// A node's input, output or constant, which the body sees as a global pointer; or a parameter, which is a scalar.
struct Point {
  enum class Role : std::uint8_t { input, output, constant, parameter };

  std::string name;  // A C identifier.
  Role role;
  DType type;
  int width;
};

/// A number, or the name of a parameter.
using WorkItems = std::variant<std::int64_t, std::string>;

struct Kernel {
  std::string body;
  std::string extra;  // What comes before the kernel: helpers, types and macros.
  std::vector<Point> points;
  std::vector<WorkItems> work_items;       // From dimension 0 on. With none, the first input tells.
  std::optional<std::int64_t> group_size;  // Used only if the body is not lifted.
};

/// Converts to and from names like "float4". Parsing gives nothing for a type that a point cannot have.
std::string type_name(DType type, int width);
std::optional<std::pair<DType, int>> parse_type(std::string_view name);

bool is_sized_by_parameters(const Kernel& kernel);

struct Lifted {
  /// Its ports are the points. An input or an output has the shape of the index space. A constant has one axis, and so
  /// has an input if `work_items` is set, and a parameter has one element. A vector width above 1 adds a last axis.
  /// If `work_items` names a parameter, a last input of booleans has the shape of the index space, and is not read.
  std::shared_ptr<const ir::Program> program;
  int dimensions;
};

/// Where the body cannot be lifted for certain, the program is one Native that says why. The result is cached.
/// Throws InputError, with the line, the column and Clang's message, for a body that does not compile.
Lifted lift(const Kernel& kernel, const KernelCache& cache);

/// As `lift`, without the cache. With `as_written`, the result is always a Native.
Lifted translate(const Kernel& kernel, bool as_written = false);

}  // namespace weft::opencl_c
