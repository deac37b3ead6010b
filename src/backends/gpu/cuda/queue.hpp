// A queue of two CUDA streams, so that uploads overlap the kernels launched before them. A handle is a device address.
//
// A GPU copies at full speed only from and to pinned memory, so transfers alternate between two pinned buffers: one is
// on the bus while the CPU copies the other.
#pragma once

#include <array>

#include "backends/gpu/codegen/queue.hpp"
#include "backends/gpu/cuda/driver.hpp"

namespace weft::cuda {

/// A module that the driver has loaded.
struct Loaded {
  std::shared_ptr<void> module;
  std::vector<Handle> functions;
  bool was_cached;
};

class Queue final : public gpu::Queue {
 public:
  Queue(const Context& context, const gpu::Module& module, const gpu::ByWidth<Loaded>& code);
  ~Queue() override;

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) override;
  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override;
  void finish() override;

 private:
  struct Staging {
    std::shared_ptr<void> memory;
    std::shared_ptr<void> is_free;  // An event.
  };

  void dispatch(const gpu::Call& call) override;
  std::shared_ptr<void> make_stream() const;
  Staging make_staging() const;

  const Context& context_;
  const Driver& driver_;
  const gpu::ByWidth<Loaded>& code_;
  std::shared_ptr<void> computing_;
  std::shared_ptr<void> uploading_;
  std::array<Staging, 2> staging_;
  std::size_t turn_ = 0;
};

}  // namespace weft::cuda
