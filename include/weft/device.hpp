// Where programs run.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "weft/buffer.hpp"

namespace weft {

namespace api {
struct Handles;
}
namespace runtime {
class Device;
}

struct DeviceOptions {
  /// The most compute threads. 0: one for each core that the process may use.
  int threads = 0;
  /// The CPU's vector width: 128, 256 or 512. 0: `WEFT_VECTOR_BITS`, or else the widest that it has.
  int vector_bits = 0;
  /// The kernel cache's folder. Empty: `WEFT_CACHE`, or else `weft` in the user's cache folder.
  std::filesystem::path cache;
};

/// A handle: copies share the device, and threads may share them.
class Device {
 public:
  /// The one that `WEFT_DEVICE` names, or else "cpu", with OpenCL for any part of a graph that only that can run.
  Device() : Device("") {}
  /// Throws InputError for an unknown name, and RunError for a device that cannot be used here. "cluster" is all ranks
  /// of an MPI job, which must all make the same calls, and "cluster:cuda" names the device of each.
  explicit Device(const std::string& name, const DeviceOptions& options = {});

  const std::string& name() const { return name_; }
  /// What it is, in a line.
  std::string description() const;

  /// The devices that are installed, whether or not they can be used.
  static std::vector<std::string> names();

 private:
  friend api::Handles;
  std::string name_;
  bool is_named_;
  std::shared_ptr<runtime::Device> device_;
};

/// The elements in the device's own memory, or in the host's if it has none. They are copied unless they are there.
/// A run that is given such a buffer uses it in place, and leaves its outputs on the device too.
Buffer to_device(const Buffer& elements, const Device& device);

}  // namespace weft
