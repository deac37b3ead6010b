// Compiling and running.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/arguments.hpp"
#include "weft/device.hpp"
#include "weft/program.hpp"

namespace weft {

namespace runtime {
class CompiledPlan;
class ShardedProgram;
}  // namespace runtime

/// A program compiled for a device. It is a handle, and several threads may run it at once.
class Executable {
 public:
  /// Every input must be given. Parameters that are not keep their defaults, and outputs that are not get new memory.
  /// Nothing is copied, unless an output's memory overlaps an input's. After an error, given outputs hold anything.
  Results run(std::span<const Argument> arguments) const;
  Results run(std::initializer_list<Argument> arguments = {}) const {
    return run(std::span(arguments.begin(), arguments.size()));
  }

  /// The number of kernels, and of those that had to be compiled because the cache did not have them.
  std::size_t kernels() const;
  std::size_t compiled() const;

  /// What the compiler made, for people: "plan", "dot", or a form of the device's own ("llvm" and "asm" on the CPU,
  /// "verilog" on the FPGA).
  std::string explain(std::string_view form = "plan") const;

 private:
  friend api::Handles;
  friend Executable compile(const Program& program, const Device& device);
  friend std::vector<Buffer> eval_many(const std::vector<Array>& arrays, const Device& device);
  Executable(const Program& program, const Device& device);
  Executable(const ir::Program& program, const Device& device);
  std::shared_ptr<const runtime::CompiledPlan> compiled_;
  std::shared_ptr<runtime::ShardedProgram> sharded_;  // In its place, on a cluster.
};

Executable compile(const Program& program, const Device& device = {});

/// Compiles an array that uses no `input`, and runs it once. Warnings go to standard error.
/// The same expression on other data, of any length, finds its kernels in the cache.
Buffer eval(const Array& array, const Device& device = {});

/// Several arrays at once, so that they share their work.
std::vector<Buffer> eval_many(const std::vector<Array>& arrays, const Device& device = {});

}  // namespace weft
