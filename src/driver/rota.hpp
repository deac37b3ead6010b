// Many small runs of one program on a crew, each whole on one worker.
#pragma once

#include <mutex>

#include "chunks/crew.hpp"
#include "weft/job.hpp"

namespace weft::driver {

/// Threads may share it.
class Rota {
 public:
  Rota(std::shared_ptr<chunks::Crew> crew, std::size_t program);

  /// On the worker that has least in hand, and of those the one that has done least. It counts as one item.
  JobResults run(std::vector<Argument> arguments);

 private:
  struct Load {
    int in_hand = 0;
    std::int64_t done = 0;

    auto operator<=>(const Load&) const = default;
  };

  std::size_t take_turn();

  std::shared_ptr<chunks::Crew> crew_;
  std::unique_ptr<chunks::Crew::Round> round_;
  std::vector<std::string> names_;
  std::mutex mutex_;
  std::vector<Load> loads_;
};

}  // namespace weft::driver
