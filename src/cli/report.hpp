// What `--report` writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace weft::cli {

struct Report {
  double compile_seconds = 0;
  double run_seconds = 0;
  std::size_t kernels = 0;
  std::size_t compiled = 0;
  std::string device;
  std::int64_t items = 0;
};

std::string to_json(const Report& report);

}  // namespace weft::cli
