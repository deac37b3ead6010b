// The balancer, for work whose data lie where it is done.
#pragma once

#include "chunks/dispatch.hpp"

namespace weft::cluster {

struct Hands {
  std::size_t count;
  std::function<bool(std::size_t hand)> is_able;
  /// If it throws, it has no lasting effect.
  std::function<void(std::size_t hand, chunks::Range range)> compute;
  /// Whether the ranges of one that fails may go to another.
  bool can_stand_in = true;
};

/// `terms` needs only its ranges. A hand that fails is left out from then on, with a warning, unless it is the last.
void deal(const Hands& hands, chunks::Work::Terms terms, const std::stop_token& stop,
          std::vector<Demand::Worker>& records);

}  // namespace weft::cluster
