// Where the time of a run goes, step by step.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "compiler/plan.hpp"
#include "ir/interpreter.hpp"

namespace weft::runtime {

/// It sums over all the runs that it is given to. Threads may record at once.
class Profile {
 public:
  /// For a step, or the launches of a band, that have just run. Their arrays are still measured in the frame.
  void record(const compiler::Plan& plan, std::span<const compiler::Step> steps, const ir::Frame& frame,
              double seconds);
  double seconds() const;
  /// A table with the longest steps first.
  std::string print() const;

 private:
  struct Row {
    std::string name;
    std::vector<std::string> lines;
    std::int64_t runs = 0;
    double seconds = 0;
    double bytes = 0;
    double operations = 0;
  };

  std::mutex mutex_;
  std::map<const compiler::Step*, Row> rows_;
};

}  // namespace weft::runtime
