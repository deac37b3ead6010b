// Making kernels from a line of text, and running them.
#pragma once

#include <sstream>

#include "frontends/array/call.hpp"
#include "frontends/opencl_c/kernel.hpp"
#include "weft/weft.hpp"

namespace weft::testing {

/// `points` is like "float x const int k out float4 y".
inline opencl_c::Kernel kernel_of(const std::string& points, std::string body, std::string extra = "") {
  using Role = opencl_c::Point::Role;
  opencl_c::Kernel kernel{std::move(body), std::move(extra)};
  std::istringstream words(points);
  for (std::string word, name; words >> word;) {
    const Role role = word == "out" ? Role::output : word == "const" ? Role::constant : Role::input;
    if (role != Role::input) words >> word;
    words >> name;
    const auto [type, width] = opencl_c::parse_type(word).value_or(std::pair(DType::boolean, 0));
    kernel.points.push_back({name, role, type, width});
  }
  return kernel;
}

/// Why the body runs as written. Empty if it was lifted.
inline std::string obstacle(const opencl_c::Lifted& lifted) {
  for (const ir::Definition& definition : lifted.program->definitions) {
    if (const auto* native = std::get_if<ir::Native>(&definition.operation)) return native->reason;
  }
  return "";
}

inline std::vector<Buffer> run_on(const Device& device, const opencl_c::Lifted& lifted,
                                  const std::vector<Array>& inputs) {
  return eval_many(lazy::call(lifted.program, inputs, {}, "the node"), device);
}

}  // namespace weft::testing
