// Activity analysis: which arrays and expressions vary with the sources.
//
// Integers and conditions are constant between their steps, and so are not active. The exception is the bits of an
// active float, and what is computed from them: a float that is made of those has to be refused.
#pragma once

#include <set>
#include <unordered_set>

#include "autodiff/builder.hpp"

namespace weft::autodiff {

class Activity {
 public:
  Activity(Builder& builder, std::span<const ArrayId> sources)
      : builder_(&builder), arrays_(sources.begin(), sources.end()) {}

  bool operator()(ArrayId array) const { return arrays_.contains(array); }
  bool is_active_float(ArrayId array) const { return (*this)(array) && is_float(builder_->type_of(array)); }
  void add(ArrayId array) { arrays_.insert(array); }
  /// Adds the active results of the definitions, and of those in their regions.
  void propagate(const Places& places);

  /// The roots must be without expansions.
  std::unordered_set<Expr> nodes_of(std::span<const Expr> roots) const;

  /// Whether something active has been chosen by a `select`, so that a part of it may not be used.
  bool has_choices() const { return has_choices_; }

 private:
  void propagate(const ir::Definition& definition);
  void hand_over(const Arrays& from, const Arrays& to);

  Builder* builder_;
  std::set<ArrayId> arrays_;
  bool has_choices_ = false;
};

}  // namespace weft::autodiff
