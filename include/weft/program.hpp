// A function from named arrays to named arrays.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/array.hpp"

namespace weft {

namespace api {
struct Handles;
}
namespace ir {
struct Program;
}

/// Immutable, and cheap to copy. Compile it with `compile`.
class Program {
 public:
  struct Port {
    std::string name;
    DType type;
    int rank;
  };

  /// `inputs` are arrays made by `input`. The program has every `parameter` that the outputs use.
  /// Ports and parameters all need different names.
  Program(const std::vector<Array>& inputs, const std::vector<std::pair<std::string, Array>>& outputs);

  std::vector<Port> inputs() const;
  std::vector<Port> outputs() const;
  std::vector<Port> parameters() const;

  /// The program that does this one's work on each row of ragged inputs, in a few launches. The inputs here
  /// must be vectors of one length. There they are the values of all rows, and share the further input "offsets". An
  /// output whose length differs from row to row is likewise its values, with a further output "NAME offsets"; any
  /// other gets a first axis for the rows. Throws InputError, saying why, if the work cannot be done for all rows at
  /// once.
  Program over_rows() const;

  /// A listing for people. Its form may change.
  std::string to_string() const;

  /// JSON that this and every later version of Weft can `load`.
  std::string save() const;
  /// The same as a graph of one node, which the command runs and other nodes can be joined to.
  std::string save_graph() const;
  /// A saved program is code: load only what you would run.
  static Program load(std::string_view saved);

 private:
  friend api::Handles;
  explicit Program(std::shared_ptr<const ir::Program> program) : program_(std::move(program)) {}
  std::shared_ptr<const ir::Program> program_;
};

}  // namespace weft
