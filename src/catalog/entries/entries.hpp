// The catalog's entries, one source file each, and what they share.
#pragma once

#include "base/errors.hpp"
#include "base/text.hpp"
#include "catalog/catalog.hpp"

namespace weft::catalog {

Entry blur_entry();
Entry charge_map_entry();
Entry copy_entry();
Entry denoise_entry();
Entry nbody_entry();
Entry price_entry();

constexpr Numbers positive{.least = 0, .excludes_least = true};

/// An axis this short, such as an image's channels or a slice's thickness, is compiled in.
constexpr std::int64_t max_fixed_extent = 8;

[[noreturn]] inline void refuse_shape(const Given& given, std::string_view port, std::string_view wanted) {
  refuse("{} has the shape {}, but '{}' takes {}", given.source, format_extents(given.extents), port, wanted);
}

/// Declares run-time parameters and remembers their values for this run.
struct Parameters {
  std::vector<Argument> values;

  template <Number T>
  Array operator()(const std::string& name, T value) {
    values.emplace_back(name, value);
    return parameter(name, value);
  }
};

}  // namespace weft::catalog
