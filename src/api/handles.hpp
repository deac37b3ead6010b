// Access to the private members of the public classes.
#pragma once

#include "ir/program.hpp"
#include "runtime/device_set.hpp"
#include "weft/job.hpp"
#include "weft/run.hpp"

namespace weft::api {

struct Handles {
  static const ir::Program& of(const Program& program) { return *program.program_; }
  static Program program_of(ir::Program program) {
    return Program(std::make_shared<const ir::Program>(std::move(program)));
  }
  /// It must not be for a cluster.
  static const runtime::CompiledPlan& of(const Executable& executable) { return *executable.compiled_; }
  /// Null unless it is.
  static runtime::ShardedProgram* sharded(const Executable& executable) { return executable.sharded_.get(); }
  static const std::shared_ptr<runtime::Device>& of(const Device& device) { return device.device_; }
  static runtime::DeviceSet& of(const Job& job) { return *job.device_set_; }
  static Job job_of(std::shared_ptr<runtime::DeviceSet> device_set) { return Job(std::move(device_set)); }
  static runtime::NamedDevice named(const Device& device) { return {device.name_, of(device), may_use_opencl(device)}; }
  /// Whether the OpenCL fallback may run Native kernels, which is only if the user named no device.
  static bool may_use_opencl(const Device& device) { return !device.is_named_; }

  /// A copy of the device that keeps its name, but runs on `other`.
  static Device with(Device device, std::shared_ptr<runtime::Device> other) {
    device.device_ = std::move(other);
    return device;
  }
};

}  // namespace weft::api
