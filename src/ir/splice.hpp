// Copying definitions from one program into another.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace weft::ir {

class Copier {
 public:
  /// What an array is renamed to until it has been copied. No program has it, so the validator refuses any use.
  static constexpr ArrayId undefined{~std::uint32_t{0}};

  /// `variables` has the value in `to` of each variable of `from`. A computed one must be a variable there too.
  /// `dropped` marks the definitions to leave out, if there are any.
  Copier(const Program& from, Program& to, std::vector<Expr> variables, std::vector<bool> dropped = {})
      : from_(from),
        to_(to),
        variables_(std::move(variables)),
        dropped_(std::move(dropped)),
        renamed_(from.arrays.size(), undefined) {}

  /// Copies the definition at that place in the table, with its regions.
  void copy_definition(std::size_t place);
  std::vector<Expr> copy(std::span<const Expr> roots);
  ArrayType copy(const ArrayType& array) { return {array.type, copy(array.shape)}; }

  /// These throw std::out_of_range for what `from` does not have.
  ArrayId& renamed(ArrayId array) { return renamed_.at(slot(array)); }
  Expr& renamed(VariableId variable) { return variables_.at(slot(variable)); }

 private:
  void copy_contents(Region& region);

  const Program& from_;
  Program& to_;
  std::vector<Expr> variables_;
  std::vector<bool> dropped_;
  std::vector<ArrayId> renamed_;
};

/// Adds the callee's definitions to the program, and gives its outputs. The inputs must have the callee's shapes when
/// the program runs. `parameter` gives the value of each, which must be a size if it is an integer. `label` goes before
/// the callee's messages.
std::vector<ArrayId> splice(Program& program, const Program& callee, std::span<const ArrayId> inputs,
                            const std::function<Expr(const Variable&)>& parameter, const std::string& label);

}  // namespace weft::ir
