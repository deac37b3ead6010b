// The host's side of a design: its share of the work, and the arrays between the parts of a kernel.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backends/fpga/codegen/design.hpp"
#include "runtime/device.hpp"

namespace weft::fpga {

/// The arrays of one launch: the caller's, and those between the kernel's parts.
class Arrays {
 public:
  Arrays(const ir::Program& program, ir::Frame frame);

  const ir::Frame& frame() const { return frame_; }
  /// Allocates those of the arrays that have no memory yet.
  void provide(std::span<const ir::ArrayId> arrays);
  std::byte* element(ir::ArrayId array, const ir::Point& position) const;

  /// The extents of the core's output, or nothing if it is empty.
  std::optional<ir::Point> box_of(const Core& core) const;

 private:
  const ir::Program& program_;
  ir::Frame frame_;
  std::vector<std::shared_ptr<std::byte>> blocks_;
};

/// Parts of a design, compiled for the processor.
class Host {
 public:
  enum class Share : std::uint8_t { own, all };

  /// The design must outlive the Host. `Share::all` also compiles the parts that have cores.
  Host(const Design& design, Share share, const DeviceOptions& options);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  std::size_t compiled() const { return code_->compiled(); }
  /// Threads may call it at once.
  void run(const Part& part, Arrays& arrays) const;

 private:
  compiler::Plan plan_;
  std::map<const Part*, std::size_t> first_kernel_;
  std::unique_ptr<runtime::Device> device_;
  std::unique_ptr<runtime::Code> code_;
};

}  // namespace weft::fpga
