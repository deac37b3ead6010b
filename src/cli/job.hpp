// One standard program, with its settings, on one device: compiled and run under the clock.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "catalog/catalog.hpp"
#include "cli/report.hpp"
#include "cli/request.hpp"
#include "weft/run.hpp"

namespace weft::cli {

struct Compiled {
  catalog::Instance instance;
  Executable executable;
};

class Job {
 public:
  /// Throws InputError for an unknown program, setting or device.
  explicit Job(const Request& request);

  const catalog::Entry& entry() const { return entry_; }
  const Report& report() const { return report_; }

  /// The most threads that may compute.
  int threads() const { return threads_; }

  Program describe(std::span<const catalog::Given> inputs) const;
  Compiled compile(std::span<const catalog::Given> inputs);
  /// The inputs are in the ports' order. Each call adds to the report, and threads may call it at once.
  Results run(const Compiled& compiled, std::span<const Buffer> inputs);

 private:
  Report report_;
  catalog::Entry entry_;
  catalog::Settings settings_;
  Device device_;
  int repeat_;
  int threads_;
  std::mutex report_mutex_;
};

}  // namespace weft::cli
