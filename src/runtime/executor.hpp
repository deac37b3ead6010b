// Running a plan's steps. The Executor does the host's part of every run: loops, branches, checks, the passing on of
// memory, stopping and hooks. A Placement decides where the arrays are and who runs the kernels.
#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/array_store.hpp"
#include "runtime/bind.hpp"
#include "runtime/host_nests.hpp"
#include "weft/error.hpp"

namespace weft::runtime {

class LoopHook;
class Profile;
struct LoopState;

/// A plan with what all its runs share.
struct PreparedPlan {
  explicit PreparedPlan(compiler::Plan from);
  PreparedPlan(const PreparedPlan&) = delete;
  PreparedPlan& operator=(const PreparedPlan&) = delete;

  compiler::Plan plan;
  Binder binder;
  std::unordered_map<const compiler::Step*, ir::Interpreter> host_code;  // For each Let and Check.
  HostNests host_nests{plan};
};

/// Takes each line that a program prints, at once. Where there is none, the lines join the run's warnings.
using Printer = std::function<void(const std::string& line)>;

/// Whoever follows a run.
struct Observers {
  Printer printer{};
  Profile* profile = nullptr;  // If it is set, each step is waited for and timed.
  std::vector<LoopHook*> hooks{};
};

/// A check of the program's that has failed, and not the machine.
class CheckFailure : public RunError {
 public:
  using RunError::RunError;
};

/// compiled_plan.cpp has the one that runs whole on a device, chunked_run.cpp the one that runs in ranges, and
/// shards/sharded_run.cpp the one whose arrays are spread over ranks.
class Placement {
 public:
  virtual ~Placement() = default;

  /// Brings the arrays into the frame, if they are not there yet.
  virtual void make_readable(std::span<const ir::ArrayId> arrays) = 0;
  /// These copy a readable array to the host's memory, and from there. Both return when that is done.
  virtual void download(std::byte* to, ir::ArrayId array) = 0;
  virtual void upload(ir::ArrayId array, const std::byte* from) = 0;
  /// Runs the first step, which is a launch, and may run further launches with it. Gives how many it ran.
  virtual std::size_t launch(std::span<const compiler::Step> steps) = 0;
  /// Runs a kernel that updates its result, which is in the frame with its operands.
  virtual void update(std::size_t kernel) = 0;
  /// The compiled code that holds the plan's loop nests.
  virtual const Code& nest_code() const = 0;
  /// Whether a step is left to a later run, as a check of an input's length is while the input still arrives.
  virtual bool defers(const compiler::Step& /*step*/) const { return false; }
  /// Waits for the work that has been started.
  virtual void finish() {}
  /// Waits for the work that the function starts, and gives its seconds.
  virtual double time(const std::function<void()>& work);

  Observers observers;
};

/// One run.
class Executor {
 public:
  /// The frame must be bound. `registers` is scratch memory, which a caller may keep for its next run.
  Executor(const PreparedPlan& prepared, Placement& placement, ArrayStore& arrays, std::vector<ir::Bits>& registers,
           const std::stop_token& stop)
      : prepared_(prepared), placement_(placement), arrays_(arrays), registers_(registers), stop_(stop) {}

  /// Gives the warnings. After a stop, it throws Cancelled in place of the next step.
  std::vector<std::string> run();

 private:
  void run(std::span<const compiler::Step> steps);
  void run(const compiler::Block& block, std::span<const ir::ArrayId> results);
  std::size_t run_first(std::span<const compiler::Step> steps);
  std::size_t run_timed(std::span<const compiler::Step> steps);
  void run_on_host(const compiler::Step& step);
  void run_lapack(const compiler::Factorise& step);
  void run_loop(const compiler::Step& step);
  void run_iteration(LoopState& state);
  void run_nest(const Code& code, std::size_t nest, const ir::Frame& frame, LoopState& state, std::int64_t end);
  void run_host_nest(const compiler::Step& step, LoopState& state, std::int64_t end, std::int64_t earlier);
  std::vector<ir::ArrayId> arrays_to_move(const compiler::Step& step) const;
  void report(const compiler::Check& check, std::span<const ir::Bits> details);
  std::int64_t evaluate(ir::Expr size) const;

  const PreparedPlan& prepared_;
  Placement& placement_;
  ArrayStore& arrays_;
  std::vector<ir::Bits>& registers_;
  const std::stop_token& stop_;
  bool is_in_loop_ = false;
  std::int64_t iterations_ = 0;  // Of all loops so far.
  std::vector<std::string> warnings_;
};

}  // namespace weft::runtime
