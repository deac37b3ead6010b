// What `--report` and `--trace` write.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "weft/job.hpp"

namespace weft::driver {

struct Report {
  double compile_seconds = 0;
  double run_seconds = 0;
  std::size_t kernels = 0;
  std::size_t compiled = 0;
  std::vector<JobResults::Share> workers;
};

std::string to_json(const Report& report);

/// A timeline in the Trace Event Format, which Perfetto opens: a process for each worker, and one for the writing.
std::string to_trace(std::vector<Event> events, std::span<const JobResults::Share> workers);

}  // namespace weft::driver
