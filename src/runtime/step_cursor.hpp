// The host's part of a plan: its ports, and the steps that are not kernels.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/plan.hpp"
#include "runtime/bind.hpp"
#include "runtime/memory_pool.hpp"

namespace weft::runtime {

struct PreparedPlan {
  explicit PreparedPlan(compiler::Plan from);
  PreparedPlan(const PreparedPlan&) = delete;
  PreparedPlan& operator=(const PreparedPlan&) = delete;

  compiler::Plan plan;
  Binder binder;
  std::map<std::size_t, ir::Interpreter> host_code;  // By step.
};

/// One run's way through the steps. Its owner binds the frame, and launches the kernels.
class StepCursor {
 public:
  struct Loop {
    std::size_t start;
    std::int64_t iterations_left;
  };

  StepCursor(const PreparedPlan& prepared, ir::Frame& frame, MemoryPool& pool, std::vector<ir::Bits>& registers)
      : prepared_(prepared), program_(prepared.plan.program), frame_(frame), pool_(pool), registers_(registers) {}

  std::size_t position() const { return position_; }
  /// The next step first. Empty at the end.
  std::span<const compiler::Step> ahead() const { return std::span(prepared_.plan.steps).subspan(position_); }

  /// Does the next step, which is the host's, and goes on to wherever it leads. What it reads must be in memory.
  void perform();
  /// Goes past the next step, and frees what no later one reads.
  void pass();

  /// Those that it is in, from the outermost.
  std::span<const Loop> loops() const { return loops_; }
  /// Does the next step, which starts a loop, as if some iterations had been done.
  void resume_loop(std::int64_t iterations_left);
  /// Gives a carried array in host memory other elements.
  void replace(ir::ArrayId carried, const Buffer& elements);

  /// Works out the array's extents and puts them in the frame.
  void measure(ir::ArrayId array);
  std::span<const std::int64_t> extents_of(ir::ArrayId array) const;
  std::size_t bytes_in(ir::ArrayId array) const;
  /// Gives a measured array memory from the pool.
  void provide_memory(ir::ArrayId array);

  std::vector<std::string> warnings;

 private:
  void start_carrying(ir::ArrayId initial, ir::ArrayId carried);
  void append(const ir::Append& append);
  void start_loop(std::int64_t count);
  void end_iteration(const ir::Again& again, bool stops);
  void check(const ir::Check& check, std::span<const ir::Bits> values);

  const PreparedPlan& prepared_;
  const ir::Program& program_;
  ir::Frame& frame_;
  MemoryPool& pool_;
  std::vector<ir::Bits>& registers_;
  std::size_t position_ = 0;
  std::vector<Loop> loops_;
};

}  // namespace weft::runtime
