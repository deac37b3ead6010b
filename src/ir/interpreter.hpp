// Evaluating expressions one value at a time. This is the definition that compiled code is tested against.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "ir/graph.hpp"
#include "ir/traverse.hpp"

namespace weft::ir {

/// A number for each axis. Those past the rank mean nothing.
using Point = std::array<std::int64_t, max_rank>;

/// A row-major array in memory. An empty one can still be read wherever its empty axes are at position 0.
struct StoredArray {
  std::byte* data = nullptr;
  Point extents{};
};

/// The state of a run: what variables and loads refer to.
struct Frame {
  std::vector<Bits> variables;
  std::vector<StoredArray> arrays;
  /// Where the arrays are in a device's own memory, this copies bytes out of one.
  std::function<void(std::byte* to, const std::byte* array, std::size_t offset, std::size_t bytes)> fetch{};
  /// The interpreter refuses a loop that its guard has not ended after so many iterations.
  std::int64_t max_iterations = std::numeric_limits<std::int64_t>::max();

  const StoredArray& operator[](ArrayId array) const { return arrays[slot(array)]; }
};

/// The value of integer arithmetic on constants and variables.
std::int64_t evaluate_size(const Graph& graph, Expr size, const Frame& frame);
Point evaluate_shape(const Graph& graph, std::span<const Expr> shape, const Frame& frame);

/// Expressions prepared for evaluation at many positions. The graph must outlive it.
class Interpreter {
 public:
  Interpreter(const Graph& graph, std::span<const Expr> roots);

  /// Evaluates the roots and gives their values, which lie in `registers`; pass the same vector to save allocations.
  /// Throws InputError where a load without an edge rule is out of range.
  std::span<const Bits> run(const Frame& frame, const Point& position, std::vector<Bits>& registers) const;

 private:
  struct Instruction {
    const Node* node;
    DType operand_type;
    std::size_t target;
    std::vector<std::size_t> sources;
    std::vector<Instruction> body;
    bool is_guarded = false;
  };
  struct Compiler;
  struct Machine;

  std::vector<Instruction> code_;
  std::vector<std::size_t> roots_;
  std::size_t register_count_ = 0;
};

}  // namespace weft::ir
