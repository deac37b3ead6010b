// What the OpenCL and the CUDA device share at run time.
#pragma once

#include <map>
#include <mutex>

#include "backends/gpu/codegen/module.hpp"
#include "runtime/device.hpp"
#include "runtime/memory_pool.hpp"

namespace weft::gpu {

/// One run of a function, in at least one group.
struct Call {
  std::size_t function;
  Width width;
  std::int64_t groups;
  std::vector<std::byte*> arrays{};
  std::vector<std::int64_t> words{};
  std::vector<std::int32_t> narrow{};  // They follow the words.
};

/// One run of a body as written, with at least one work-item.
struct NativeCall {
  const compiler::Kernel& kernel;
  const ir::Native& native;
  std::vector<std::byte*> arrays{};
  std::vector<std::uint64_t> bytes{};  // Of each array.
  std::vector<std::int32_t> counts{};
  std::vector<std::size_t> range{};
};

/// An OfferProduct with its values.
struct Product {
  struct Matrices {
    std::byte* data;
    std::int64_t between, down, across;  // Strides.
  };
  DType type;
  std::int64_t batch, rows, columns, depth;
  Matrices result, left, right;
};

/// A module's code of each width, built when it is first asked for. Threads may share it.
template <class Code>
class ByWidth {
 public:
  explicit ByWidth(std::function<Code(Width)> build) : build_(std::move(build)) {}

  const Code& operator[](Width width) const {
    const std::lock_guard lock(mutex_);
    const auto known = built_.find(width);
    return known != built_.end() ? known->second : built_.emplace(width, build_(width)).first->second;
  }

 private:
  std::function<Code(Width)> build_;
  mutable std::mutex mutex_;
  mutable std::map<Width, Code> built_;
};

/// Launches a kernel by running its script.
class Queue : public runtime::Queue {
 public:
  explicit Queue(const Module& module) : module_(module), scratch_(*this) {}

  bool uses_host_memory() const final { return false; }
  void launch(std::size_t kernel, const ir::Frame& frame) final;

 protected:
  virtual void dispatch(const Call& call) = 0;
  virtual void run_as_written(const NativeCall& call) = 0;
  /// Gives whether a library has taken it.
  virtual bool multiply(const Product& /*product*/) { return false; }

  const Module& module() const { return module_; }

 private:
  void run(const std::vector<Command>& commands);
  void run(const Dispatch& command);
  void run(const AsWritten& command);
  void run(const OfferProduct& command);
  std::int64_t evaluate(ir::Expr expr) const { return ir::evaluate_size(module_.program.graph, expr, frame_); }

  const Module& module_;
  runtime::MemoryPool scratch_;
  ir::Frame frame_;
  bool is_large_ = false;  // Whether the kernel in hand has an array or a stage that is too large to be narrow.
};

}  // namespace weft::gpu
