// Cores, built by Verilator and a C++ compiler into a library that simulates them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/fpga/codegen/verilog.hpp"
#include "base/kernel_cache.hpp"
#include "weft/device.hpp"

namespace weft::fpga {

struct Module {
  static constexpr std::string_view name = "core";

  std::string text;
  std::vector<Port> ports;
};

/// What the library has for each module.
struct Entries {
  void* (*create)(void** ports);  // Sets the address of each port's bytes.
  void (*evaluate)(void*);
  void (*destroy)(void*);
};

struct Simulator {
  std::shared_ptr<void> library;
  std::vector<Entries> entries;
  bool was_cached = true;
};

class Verilator {
 public:
  /// Throws RunError where Verilator or the C++ compiler is missing.
  explicit Verilator(const DeviceOptions& options);

  /// Like "Verilator 5.006".
  std::string name() const;
  Simulator build(std::span<const Module> modules) const;

 private:
  class Build;

  KernelCache cache_;
  int threads_;
  std::string compiler_;
  std::string versions_;
};

}  // namespace weft::fpga
