// Copying definitions from one program into another.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace weft::ir {

class Copier {
 public:
  /// `variables` has the value in `to` of each variable of `from`. One that a Let sets must be a variable there too.
  Copier(const Program& from, Program& to, std::vector<Expr> variables)
      : from_(from), to_(to), variables_(std::move(variables)), renamed_(from.arrays.size()) {}

  void copy(const Definition& definition);
  std::vector<Expr> copy(std::span<const Expr> roots);

  ArrayId& renamed(ArrayId array) { return renamed_[slot(array)]; }

 private:
  const Program& from_;
  Program& to_;
  std::vector<Expr> variables_;
  std::vector<ArrayId> renamed_;
};

/// Adds the callee's definitions to the program, and gives its outputs. The inputs must have the callee's shapes when
/// the program runs. `parameter` gives the value of each, which must be a size if it is an integer. `label` goes before
/// the callee's messages.
std::vector<ArrayId> splice(Program& program, const Program& callee, std::span<const ArrayId> inputs,
                            const std::function<Expr(const Variable&)>& parameter, const std::string& label);

}  // namespace weft::ir
