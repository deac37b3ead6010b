// A design, built by Verilator and a C++ compiler into a library that simulates it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/fpga/design/top.hpp"
#include "base/kernel_cache.hpp"
#include "weft/device.hpp"

namespace weft::fpga {

struct Simulator {
  std::shared_ptr<void> library;
  std::vector<Port> ports;
  void* (*create)(void** ports) = nullptr;  // Sets the address of each port's bytes.
  void (*evaluate)(void*) = nullptr;
  void (*destroy)(void*) = nullptr;
  bool was_cached = true;
};

class Verilator {
 public:
  /// Throws RunError where Verilator or the C++ compiler is missing.
  explicit Verilator(const DeviceOptions& options);

  /// Like "Verilator 5.006".
  std::string name() const;
  /// The first file has the top module, which has those ports.
  Simulator build(std::span<const SourceFile> files, std::vector<Port> ports) const;

 private:
  class Build;

  KernelCache cache_;
  int threads_;
  std::string compiler_;
  std::string versions_;
};

}  // namespace weft::fpga
