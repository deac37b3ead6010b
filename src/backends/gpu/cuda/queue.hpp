// A queue of two CUDA streams, so that uploads overlap the kernels launched before them.
//
// A GPU copies at full speed only from and to pinned memory, so transfers alternate between two pinned buffers: one is
// on the bus while the CPU copies the other.
#pragma once

#include <array>

#include "backends/gpu/codegen/queue.hpp"
#include "backends/gpu/cuda/blas.hpp"
#include "backends/gpu/cuda/launcher.hpp"
#include "backends/gpu/cuda/memory.hpp"

namespace weft::cuda {

/// A module that the driver has loaded.
struct Loaded {
  std::shared_ptr<void> module;
  std::vector<Handle> functions;
  bool was_cached;
};

/// What the queues of a plan share.
struct Kernels {
  gpu::Module module;
  gpu::ByWidth<Loaded> code;
  std::map<const compiler::Kernel*, Loaded> natives{};
  std::vector<std::string> cublas_files{};
};

class Queue final : public gpu::Queue {
 public:
  Queue(cuda::Memory& memory, const Kernels& kernels);
  ~Queue() override;

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override { return memory_.allocate_anew(bytes); }
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) override;
  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override;
  void finish() override;
  bool has_clock() const override { return true; }
  double time(const std::function<void()>& work) override;

 private:
  struct Staging {
    std::shared_ptr<void> memory;
    std::shared_ptr<void> is_free;  // An event.
  };

  void dispatch(const gpu::Call& call) override;
  void run_as_written(const gpu::NativeCall& call) override;
  bool multiply(const gpu::Product& product) override;
  /// Enters the context, with all launches so far on the stream.
  std::shared_ptr<void> catch_up();
  std::shared_ptr<void> make_stream() const;
  std::shared_ptr<void> make_event(unsigned flags) const;
  Staging make_staging() const;

  cuda::Memory& memory_;
  const Context& context_;
  const Driver& driver_;
  const Kernels& kernels_;
  std::shared_ptr<void> computing_ = make_stream();
  std::shared_ptr<void> uploading_ = make_stream();
  std::array<Staging, 2> staging_{make_staging(), make_staging()};
  std::size_t turn_ = 0;
  Launcher launcher_{context_, computing_.get()};
  std::optional<std::unique_ptr<Blas>> blas_;  // It is looked for when first wanted.
};

}  // namespace weft::cuda
