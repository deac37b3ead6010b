// One standard program, with its settings, on one device: compiled and run under the clock.
#pragma once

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

  Compiled compile(std::span<const catalog::Given> inputs);
  /// The inputs are in the ports' order. Each call adds to the report.
  Results run(const Compiled& compiled, std::span<const Buffer> inputs);

 private:
  Report report_;
  catalog::Entry entry_;
  catalog::Settings settings_;
  Device device_;
  int repeat_;
};

void print_warning(std::string_view message);

}  // namespace weft::cli
