// One program, with its settings, on the devices that a command line names: compiled and run under the clock.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "catalog/catalog.hpp"
#include "cli/progress.hpp"
#include "cli/report.hpp"
#include "cli/request.hpp"
#include "weft/run.hpp"

namespace weft::cli {

/// It runs in chunks if it has a job.
struct Compiled {
  catalog::Instance instance;
  std::optional<Executable> executable{};
  std::optional<Job> job{};
};

class Invocation {
 public:
  /// Throws InputError for an unknown program, setting or device.
  explicit Invocation(const Request& request);

  const Request& request() const { return request_; }
  const catalog::Entry& entry() const { return entry_; }
  const Report& report() const { return report_; }
  const std::vector<Event>& events() const { return events_; }
  std::stop_source stop() const { return stop_; }

  /// The most threads that may compute.
  int threads() const { return threads_; }
  /// Whether the options call for chunks, whatever the size of the work.
  bool asks_for_chunks() const;

  Compiled describe(std::span<const catalog::Given> inputs);
  /// For the first device.
  const Executable& compile_whole(Compiled& compiled);
  /// The bytes that are held come off the limit of memory.
  void compile_in_chunks(Compiled& compiled, std::size_t held = 0);
  /// In whichever way the options call for.
  Compiled compile(std::span<const catalog::Given> inputs);

  /// The inputs are in the ports' order. Each call adds to the report, and threads may call it at once.
  Results run(const Compiled& compiled, std::span<const Buffer> inputs);
  /// For any other way to run: calls `once`, as often as `--repeat` asks, and adds to the report.
  JobResults measure(const std::function<JobResults(bool is_last)>& once);

  /// Gets the events while it is set.
  ProgressBar* progress = nullptr;

 private:
  void observe(const Event& event);

  const Request& request_;
  Report report_;
  catalog::Entry entry_;
  catalog::Settings settings_;
  std::vector<Device> devices_;
  int threads_;
  std::stop_source stop_;
  std::vector<Event> events_;
  std::mutex mutex_;
};

}  // namespace weft::cli
