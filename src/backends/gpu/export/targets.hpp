// What differs between the targets of an export.
#pragma once

#include <span>
#include <string_view>

#include "backends/gpu/codegen/module.hpp"

namespace weft::standalone {

struct Target {
  std::string_view name;
  const gpu::Dialect& dialect;
  gpu::Schedule schedule;
  std::string_view build;  // The command, with $name in it.
  std::string_view includes;
  std::string_view state;  // Fields of a Run.
  /// Defines IS_HOST, LAUNCH, open_device, close_device, allocate, release, upload, download and copy.
  std::string_view functions;
};

std::span<const Target> targets();

/// The C template for a run's state and memory management. A target fills in $state and $functions.
extern const std::string_view runtime_form;

}  // namespace weft::standalone
