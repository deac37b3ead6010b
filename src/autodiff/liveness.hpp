// What some arrays are computed from, told apart for each array that a loop carries or a branch gives.
#pragma once

#include <map>
#include <set>

#include "autodiff/builder.hpp"

namespace weft::autodiff {

class Liveness {
 public:
  /// Of the definitions that the top level reaches now.
  Liveness(const ir::Program& program, std::span<const ArrayId> roots, bool keeps_checks = false);

  bool operator()(ArrayId array) const { return arrays_.contains(array); }
  bool operator()(std::size_t place) const { return places_.contains(place); }

 private:
  void index(const Places& places, std::optional<std::size_t> owner, bool keeps_checks);
  void need_expressions(const std::vector<Expr>& roots);
  void need(std::size_t place);
  void need(ArrayId array);

  const ir::Program& program_;
  std::map<std::size_t, std::size_t> owners_;  // The Loop or the Branch around a definition.
  std::map<ir::VariableId, std::variant<std::size_t, ArrayId>> setters_;
  std::vector<std::variant<std::size_t, ArrayId>> pending_;
  std::set<ArrayId> arrays_;
  std::set<std::size_t> places_;
};

/// The arrays from outside a Loop or a Branch that its regions read.
Arrays captured_by(const ir::Program& program, const ir::Operation& operation);

/// The arrays that a definition takes whole or loads from, but for those in its regions.
Arrays arrays_read_by(const ir::Program& program, const ir::Operation& operation);

}  // namespace weft::autodiff
