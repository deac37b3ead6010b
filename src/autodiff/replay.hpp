// Making definitions again in the same program, on other arrays and variables.
#pragma once

#include <map>

#include "autodiff/builder.hpp"

namespace weft::autodiff {

class Replay {
 public:
  /// Checks are left out unless it `keeps_checks`, since the originals make them.
  explicit Replay(Builder& builder, bool keeps_checks = false) : builder_(builder), keeps_checks_(keeps_checks) {}

  /// What has not been bound or copied stays as it is.
  ArrayId operator()(ArrayId array) const { return arrays_.contains(array) ? arrays_.at(array) : array; }
  Arrays operator()(Arrays arrays) const;
  Term operator()(Expr expr) const;

  /// Has the first of `copies` stand for carried arrays, or for the results of a Loop or a Branch, and their extents
  /// for the free ones.
  void bind(const Arrays& originals, const Arrays& copies);
  /// For one iteration.
  void bind(const ir::Loop& loop, const Term& index, const Arrays& carried);

  void copy(std::size_t place);
  /// Gives its yields.
  Arrays copy(const ir::Region& region);

 private:
  Builder& builder_;
  bool keeps_checks_;
  std::map<ArrayId, ArrayId> arrays_;
  std::map<ir::VariableId, Expr> variables_;
};

}  // namespace weft::autodiff
