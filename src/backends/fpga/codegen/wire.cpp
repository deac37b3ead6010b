#include "backends/fpga/codegen/wire.hpp"

#include <algorithm>
#include <map>

#include "backends/fpga/codegen/legalise.hpp"
#include "base/errors.hpp"

namespace weft::fpga {
namespace {

using ir::Expr;
using ir::Op;

class Wirer {
 public:
  Wirer(ir::Program& program, const Unfolded& unfolded, const AddressOf& address_of, Core& core)
      : program_(program),
        from_(program.graph),
        unfolded_(unfolded),
        address_of_(address_of),
        core_(core),
        to_(core.circuit.graph) {}

  void run() {
    Circuit& circuit = core_.circuit;
    circuit.is_kept = to_.constant(DType::boolean, 1);
    for (std::size_t axis = 0; axis < core_.axes.size(); ++axis) {
      positions_.push_back(circuit.add(Position{axis}, DType::int32));
      if (core_.lead[axis] == 0) continue;
      const Expr has_begun = to_.apply(Op::lt, {to_.number(DType::int32, -1), positions_.back()});
      circuit.is_kept = to_.apply(Op::bit_and, {circuit.is_kept, has_begun});
    }
    for (const Expr result : unfolded_.results) circuit.results.push_back(wire_all(result));
  }

 private:
  Expr wire_all(Expr root) {
    std::vector<Expr> stack{root};
    while (!stack.empty()) {
      const Expr expr = stack.back();
      const std::size_t height = stack.size();
      if (!wired_.contains(expr)) {
        std::ranges::copy_if(inputs_of(expr), std::back_inserter(stack),
                             [&](Expr each) { return !wired_.contains(each); });
        if (stack.size() > height) continue;
        wired_.emplace(expr, wire_one(expr));
      }
      stack.pop_back();
    }
    return wired_.at(root);
  }

  bool reads_array(const ir::Node& node) const { return node.op == Op::load && node.array() != whole_memory; }

  // Legalising renews the counters of loops, but a load that depends on one has no edge rule left, and needs none.
  Expr from_memory(Expr load) {
    const auto [entry, is_new] = lowered_.try_emplace(load);
    if (!is_new) return entry->second;
    const Expr lowered = load_from_memory(program_, load, address_of_);
    return entry->second = from_[load].has_edges() ? legalise(from_, {&lowered, 1})[0] : lowered;
  }

  std::vector<Expr> inputs_of(Expr expr) {
    const ir::Node& node = from_[expr];
    if (const auto back = unfolded_.lookbacks.find(expr); back != unfolded_.lookbacks.end())
      return {back->second.is_streamed ? from_memory(back->second.source) : back->second.source};
    if (is_uniform(node)) return {};
    return reads_array(node) ? std::vector{from_memory(expr)} : node.operands;
  }

  Expr wire_one(Expr expr) {
    const ir::Node& node = from_[expr];
    std::vector<Expr> inputs = inputs_of(expr);
    for (Expr& input : inputs) input = wired_.at(input);
    if (const auto back = unfolded_.lookbacks.find(expr); back != unfolded_.lookbacks.end())
      return tap(inputs[0], back->second.steps);
    if (node.op == Op::constant) return to_.constant(node.type, node.payload);
    if (is_uniform(node)) {
      core_.arguments.push_back(expr);
      return core_.circuit.add(Register{core_.arguments.size() - 1}, node.type);
    }
    if (node.op == Op::index) return to_.cast(positions_[node.payload], DType::int64);
    if (reads_array(node)) return inputs[0];
    if (node.op == Op::counter) return to_.counter(inputs[0]);
    if (!has_hardware(node)) {
      refuse(
          "an FPGA core has no hardware for '{}' of {}; of the maths functions it has sqrt, rsqrt, and in float32 "
          "exp, log, sin and cos",
          ir::info(node.op).name, name_of(node.type));
    }
    return to_.remake(node, std::move(inputs));
  }

  // Line buffers first, so that the taps along a line share them.
  Expr tap(Expr value, const ir::Point& steps) {
    if (core_.circuit.is_fixed(value)) return value;
    const auto earlier = [&](const Tap& which) {
      const auto [entry, is_new] = taps_.try_emplace(which);
      if (is_new) entry->second = core_.circuit.add(which, to_[which.of].type);
      return entry->second;
    };
    const std::size_t innermost = core_.axes.size() - 1;
    for (std::size_t axis = 0; axis < innermost; ++axis) {
      for (std::int64_t k = 0; k < steps[axis]; ++k) value = earlier({value, axis, 1});
    }
    return steps[innermost] == 0 ? value : earlier({value, innermost, steps[innermost]});
  }

  ir::Program& program_;
  ir::Graph& from_;
  const Unfolded& unfolded_;
  const AddressOf& address_of_;
  Core& core_;
  ir::Graph& to_;
  std::unordered_map<Expr, Expr> wired_;
  std::vector<Expr> positions_;
  std::map<Tap, Expr> taps_;
  std::unordered_map<Expr, Expr> lowered_;
};

}  // namespace

void wire(ir::Program& program, const Unfolded& unfolded, const AddressOf& address_of, Core& core) {
  Wirer(program, unfolded, address_of, core).run();
}

}  // namespace weft::fpga
