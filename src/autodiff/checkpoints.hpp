// Having the states of a loop again, last first, without keeping them all.
//
// Write a step's number in base K, with four digits. Its parent is the number with the lowest digit that is not 0 made
// one less. While step t is wanted, a tape holds t's state and those of its ancestors, each in the slot that is the sum
// of its digits. Step t - 1 is then either t's parent, or is reached by running on from that. So with K the dth root of
// the count, about d K states are kept and each step is run d times. The run chooses d by the size of a state.
//
// An array that the body only changes in a few places would still be copied whole for each step. So what the body reads
// of it is logged as well, and if that is all that the adjoints need, `prune` takes its tape away.
#pragma once

#include "autodiff/replay.hpp"

namespace weft::autodiff {

class Checkpoints {
 public:
  /// Adds a copy of the Loop at that place which fills the tapes. It supersedes the Loop where it can.
  Checkpoints(Builder& builder, std::size_t place);

  /// How many iterations ran.
  const Term& count() const { return count_; }
  /// As the loop leaves them. The backward loop carries them, through `rewind`.
  const Arrays& tapes() const { return tapes_; }

  /// From tapes that hold the state before `step + 1`, gives those that hold the one before `step`.
  Arrays rewind(const Arrays& tapes, const Term& step);
  /// The carried arrays before a step that the tapes hold. Each is a new array.
  Arrays state(const Arrays& tapes, const Term& step);
  /// Has a replay of that step take from the logs what they hold.
  void use_logs(const Replay& replay, const Term& step);

 private:
  using Extension = std::function<Arrays(const Term& index, const Arrays& own, const Replay& body)>;
  Arrays run_extended(std::size_t marked, const Arrays& initial, const Extension& next);

  void measure();
  void choose_base();
  void record();
  Arrays with_extents(Arrays state);
  Arrays store(const Arrays& tapes, const Arrays& state, const Term& slot);
  Arrays store_if_ancestor(const Arrays& tapes, const Arrays& state, const Term& step, const Term& wanted);
  Term slot_of(const Term& step);

  Builder& builder_;
  std::size_t place_;
  ir::Loop loop_;
  std::vector<ir::AxisSet> free_axes_;
  bool can_supersede_;
  Term count_;
  Term base_;
  std::vector<Shape> largest_;  // Of each carried array.
  Arrays tapes_;                // For each carried array, and then for each free extent.
  Arrays logged_;
  Arrays logs_;
};

}  // namespace weft::autodiff
