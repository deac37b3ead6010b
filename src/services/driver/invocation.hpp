// One program, with its settings, on the devices that a command line names: compiled, run and timed.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "frontends/catalog/entry.hpp"
#include "runtime/balance/dispatcher.hpp"
#include "runtime/chunked_run.hpp"
#include "runtime/profile.hpp"
#include "runtime/shards/sharded_program.hpp"
#include "services/driver/progress.hpp"
#include "services/driver/report.hpp"
#include "services/driver/request.hpp"
#include "weft/run.hpp"

namespace weft::driver {

/// Ranks that can also run a program on shards.
struct ShardingTarget {
  runtime::Cluster* cluster;
  std::function<void(const ir::Program&)> summon;  // Has the other ranks follow the next run.
  bool is_static;
};

/// Workers in other processes, in place of this one's devices.
struct RemoteTarget {
  Device host;  // As for a DeviceSet.
  std::shared_ptr<runtime::RemoteWorkers> remote;
  Policy policy;  // Unless the request names one.
  std::stop_source stop;
  std::optional<ShardingTarget> sharding{};
};

/// A compiled program. It runs in chunks if `job` is set, and on shards if `sharded` is.
struct Compiled {
  catalog::Instance instance;
  std::optional<Executable> executable{};
  std::optional<Job> job{};
  std::shared_ptr<runtime::Dispatcher> dispatcher{};
  std::shared_ptr<runtime::ShardedProgram> sharded{};

  /// The plan that is run. There is none here for a dispatcher.
  const runtime::PreparedPlan& prepared() const;
};

/// Whether the program has OpenCL C that could not be lifted, and so runs without range checks.
bool runs_as_written(const Program& program);

class Invocation {
 public:
  /// Throws InputError for an unknown program, setting or device.
  explicit Invocation(const Request& request, std::optional<RemoteTarget> target = {});

  /// Opens the program again, after the request has become one for a part of it.
  void reopen();

  const Request& request() const { return request_; }
  const catalog::Entry& entry() const { return entry_; }
  const Device& first_device() const { return devices_[0]; }
  const Report& report() const { return report_; }
  const std::vector<Event>& events() const { return events_; }
  const runtime::Profile& profile() const { return profile_; }
  std::stop_source stop() const { return stop_; }
  bool is_remote() const { return target_.has_value(); }
  runtime::Checkpoint* checkpoint() { return checkpoint_ ? &*checkpoint_ : nullptr; }

  /// The most threads that may compute.
  int threads() const { return threads_; }
  /// Whether the options call for chunks, whatever the size of the work.
  bool asks_for_chunks() const;

  Compiled describe(std::span<const catalog::InputType> inputs);
  /// Compiles for the first device, to run without chunks.
  const Executable& compile_whole(Compiled& compiled);
  /// `held` is the bytes of inputs already in memory, which count against the memory limit.
  void compile_in_chunks(Compiled& compiled, std::size_t held = 0);
  /// Compiles for shards, unless the options, the sizes or the plan call for dealing out ranges. Gives whether it has.
  bool compile_for_shards(Compiled& compiled, const std::vector<Argument>& arguments);
  /// Compiles for many small runs: on remote workers, in chunks or whole, as the options ask.
  Compiled compile(std::span<const catalog::InputType> inputs);

  /// The inputs are in the ports' order. Each call adds to the report, and threads may call it at once.
  Results run(const Compiled& compiled, std::span<const Buffer> inputs);
  /// For a program that runs in chunks or on shards.
  JobResults run_streamed(const Compiled& compiled, const std::vector<Argument>& arguments, const Streams& streams = {},
                          runtime::FileLocations places = {});
  /// For any other way to run: calls `once`, as often as `--repeat` asks, and adds to the report.
  JobResults measure(const std::function<JobResults(bool is_last)>& once);

  /// For a single run on arrays: these follow it while they are set, and it records its ranges in the checkpoint.
  ProgressBar* progress = nullptr;
  std::vector<runtime::LoopHook*> hooks;
  bool records_ranges = false;
  /// For a run on many files: a program that comes again is not compiled again.
  bool remembers_executables = false;

 private:
  void observe(const Event& event);
  runtime::Observers observers() { return {.profile = request_.profile ? &profile_ : nullptr, .hooks = hooks}; }
  JobResults run_on_shards(const Compiled& compiled, const std::vector<Argument>& arguments, const Streams& streams,
                           const runtime::FileLocations& places);

  const Request& request_;
  std::optional<RemoteTarget> target_;
  Report report_;
  catalog::Entry entry_;
  catalog::Settings settings_;
  std::vector<Device> devices_;
  int threads_;
  std::stop_source stop_;
  std::optional<runtime::Checkpoint> checkpoint_;
  double compiling_ = 0;  // The seconds of the current run that have gone to compiling.
  std::vector<Event> events_;
  runtime::Profile profile_;
  std::map<std::string, Executable> executables_;  // By the saved program.
  std::mutex mutex_;
};

}  // namespace weft::driver
