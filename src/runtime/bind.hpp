// Matching a run's arguments to a program's ports and parameters.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/device_memory.hpp"
#include "ir/interpreter.hpp"
#include "ir/program.hpp"
#include "weft/arguments.hpp"

namespace weft::runtime {

/// The caller's buffers for one run, by port. An output's may be null.
struct Ports {
  std::vector<const Buffer*> inputs{};
  std::vector<const Buffer*> outputs{};
  DeviceMemory* device_memory = nullptr;  // Where buffers may lie, beside the host. It is set before binding.
  bool are_on_device = false;             // Whether any does.

  /// Whether the output can be computed straight into memory that the caller gave. Throws InputError if that memory
  /// does not suit it. With `overwrites`, one input is known to lie there, and to allow it.
  bool takes_in_place(std::size_t port, const std::string& name, std::span<const std::int64_t> extents,
                      bool overwrites = false) const;
};

/// An output's type and extents as the caller sees them.
std::pair<DType, std::span<const std::int64_t>> as_port(const ir::Output& output, DType type,
                                                        std::span<const std::int64_t> extents);

class Binder {
 public:
  explicit Binder(const ir::Program& program);

  /// Sets the frame's parameters, extents, inputs and constants, or throws InputError.
  void bind(std::span<const Argument> arguments, ir::Frame& frame, Ports& ports) const;

  /// For the runtime's own programs: the variables as they are to be, and the inputs in order, which set the extents.
  void bind(std::span<const ir::Bits> variables, std::span<const ir::StoredArray> inputs, ir::Frame& frame) const;

  /// The inputs and the constants.
  std::span<const ir::ArrayId> given() const { return given_; }

 private:
  struct Input {
    std::string name;
    ir::ArrayId array;
    ir::ArrayType port;
    ir::AxisSet sets_extent;  // The axes that are the first to name their variable.
  };

  void bind(const Argument& argument, ir::Frame& frame, Ports& ports) const;
  void bind_input(const Input& input, const Buffer* buffer, ir::Frame& frame) const;
  [[noreturn]] void refuse_unknown(const Argument& argument) const;

  const ir::Program& program_;
  std::vector<Input> inputs_;
  std::vector<std::pair<ir::ArrayId, const Buffer*>> constants_;
  std::vector<ir::ArrayId> given_;
  std::vector<ir::Bits> defaults_;
};

/// The buffer as the frame holds it.
ir::StoredArray stored(const Buffer& buffer);

bool overlap(const Buffer& a, const Buffer& b);

}  // namespace weft::runtime
