// What a device module provides.
//
// A module is a shared library NAME.so in a devices folder (see loader.hpp) that defines `weft_open_device`.
// It must be built against the same Weft as the library that loads it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "compile/fuse.hpp"
#include "compile/plan.hpp"
#include "ir/interpreter.hpp"
#include "weft/device.hpp"

namespace weft::runtime {

/// The kernels of one plan, ready to run.
class Code {
 public:
  virtual ~Code() = default;

  /// Computes the kernel's results, whose memory is in the frame. Threads may call it at once with frames of their own.
  virtual void launch(std::size_t kernel, const ir::Frame& frame) const = 0;

  /// How many kernels were not in the cache.
  virtual std::size_t compiled() const = 0;

  /// The code as text, if the device has a form of that name.
  virtual std::optional<std::string> listing(std::string_view form) const = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual std::string describe() const = 0;

  /// How its plans are to be made.
  virtual compiler::Effort effort() const = 0;

  /// The plan and the device outlive the code.
  virtual std::unique_ptr<Code> compile(const compiler::Plan& plan) = 0;
};

}  // namespace weft::runtime

/// Sets `device`, or throws an Error that says what is missing.
extern "C" void weft_open_device(const weft::DeviceOptions& options, std::unique_ptr<weft::runtime::Device>& device);
