// Launches on one stream. The driver takes longer to start a short kernel than the GPU takes to run it, so short ones
// are gathered into batches, and a batch that keeps coming back, as in a loop, becomes a CUDA graph.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "backends/gpu/cuda/driver.hpp"

namespace weft::cuda {

struct Launch {
  Handle function;
  unsigned groups;
  unsigned threads;
  std::vector<std::uint64_t> arguments{};  // A narrower one is in the low bytes of its word.

  auto operator<=>(const Launch&) const = default;
};

/// The context must be current in every call.
class Launcher {
 public:
  Launcher(const Context& context, Handle stream) : context_(context), stream_(stream) {}

  void add(Launch launch);
  /// Puts what has been gathered on the stream. It must come before any other use of that.
  void flush();

 private:
  struct Batch {
    int runs = 0;
    std::shared_ptr<void> graph;
  };

  void start(Launch& launch) const;
  std::shared_ptr<void> make_graph(std::vector<Launch>& launches) const;

  const Context& context_;
  Handle stream_;
  std::vector<Launch> gathered_;
  std::map<std::vector<Launch>, Batch> seen_;
};

}  // namespace weft::cuda
