#include "backends/fpga/codegen/wire.hpp"

#include <algorithm>
#include <map>

#include "backends/fpga/codegen/legalise.hpp"
#include "base/errors.hpp"
#include "ir/index/polynomial.hpp"

namespace weft::fpga {
namespace {

using ir::Expr;
using ir::Op;

template <class T>
std::size_t place_in(std::vector<T>& items, const T& item) {
  const std::size_t place = std::ranges::find(items, item) - items.begin();
  if (place == items.size()) items.push_back(item);
  return place;
}

class Wirer {
 public:
  Wirer(ir::Program& program, const Unfolded& unfolded, Core& core)
      : program_(program), from_(program.graph), unfolded_(unfolded), core_(core), to_(core.circuit.graph) {}

  void run() {
    Circuit& circuit = core_.circuit;
    circuit.is_kept = to_.constant(DType::boolean, 1);
    circuit.is_last = circuit.add(Last{}, DType::boolean);
    for (std::size_t axis = 0; axis < core_.axes.size(); ++axis) {
      positions_.push_back(circuit.add(Position{axis}, DType::int32));
      if (core_.lead[axis] == 0) continue;
      const Expr has_begun = to_.apply(Op::lt, {to_.number(DType::int32, -1), positions_.back()});
      circuit.is_kept = to_.apply(Op::bit_and, {circuit.is_kept, has_begun});
    }
    for (const Expr result : unfolded_.results) circuit.results.push_back(wire_all(result));

    core_.registers = with_safe_loads(from_, core_.registers);
    for (std::size_t stream = 0; stream < core_.streams.size(); ++stream) {
      const std::vector<std::size_t> places = put_in_order(core_.streams[stream]);
      for (Source& source : circuit.sources) {
        if (auto* own = std::get_if<Field>(&source); own != nullptr && own->stream == stream)
          own->field = places[own->field];
      }
    }
    for (std::size_t table = 0; table < core_.tables.size(); ++table) {
      const std::vector<std::size_t> places = put_in_order(core_.tables[table]);
      for (Bank& bank : circuit.banks) bank.field = bank.table == table ? places[bank.field] : bank.field;
    }
  }

 private:
  // Sorts the fields into memory order, so that a beat is usually contiguous in the array. Returns their new indices.
  std::vector<std::size_t> put_in_order(CoreInput& feed) {
    std::vector<Expr> sorted = feed.fields;
    std::ranges::stable_sort(sorted, {}, [&](Expr load) {
      std::vector<std::int64_t> offsets;
      for (const Expr position : from_[load].operands) offsets.push_back(ir::linear_form(from_, position).constant);
      return offsets;
    });
    std::vector<std::size_t> places;
    for (const Expr load : feed.fields) places.push_back(place_in(sorted, load));
    feed.fields = with_safe_loads(from_, sorted);
    return places;
  }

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

  std::vector<Expr> inputs_of(Expr expr) {
    const ir::Node& node = from_[expr];
    if (const auto back = unfolded_.lookbacks.find(expr); back != unfolded_.lookbacks.end())
      return back->second.is_streamed ? std::vector<Expr>() : std::vector{back->second.source};
    if (is_uniform(node) || (node.op == Op::load && is_streamed(from_, expr))) return {};
    return node.op == Op::load ? std::vector{row_of(node)} : node.operands;
  }

  Expr wire_one(Expr expr) {
    const ir::Node& node = from_[expr];
    std::vector<Expr> inputs = inputs_of(expr);
    for (Expr& input : inputs) input = wired_.at(input);
    if (const auto back = unfolded_.lookbacks.find(expr); back != unfolded_.lookbacks.end())
      return tap(back->second.is_streamed ? field(back->second.source) : inputs[0], back->second.steps);
    if (node.op == Op::constant) return to_.constant(node.type, node.payload);
    if (is_uniform(node)) return core_.circuit.add(Register{place_in(core_.registers, expr)}, node.type);
    if (node.op == Op::index) return to_.cast(positions_[node.payload], DType::int64);
    if (node.op == Op::load) return inputs.empty() ? field(expr) : read_table(node, inputs[0]);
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

  Expr field(Expr load) {
    const ir::Node& node = from_[load];
    const std::size_t stream = place_in(streamed_, node.array());
    if (stream == core_.streams.size()) core_.streams.push_back({node.array()});
    const auto [entry, is_new] = fields_.try_emplace(load);
    if (is_new)
      entry->second = core_.circuit.add(Field{stream, place_in(core_.streams[stream].fields, load)}, node.type);
    return entry->second;
  }

  // A table has a row for each position on the axes where the load's index varies. The other indices select a field.
  Expr read_table(const ir::Node& load, Expr row) {
    CoreInput feed{load.array()};
    std::vector<Expr> position = load.operands;
    ir::AxisSet axes = 0;
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      if (is_uniform(from_[position[axis]])) continue;
      axes |= ir::axis_bit(axis);
      position[axis] = from_.index(feed.rows.size());
      feed.rows.push_back(program_[load.array()].shape[axis]);
    }
    const std::size_t table = place_in(tabled_, {load.array(), axes});
    if (table == core_.tables.size()) core_.tables.push_back(feed);
    const std::size_t column = place_in(core_.tables[table].fields, program_.load(load.array(), position));
    const std::size_t bank = place_in(banked_, {table, column});
    if (bank == core_.circuit.banks.size()) core_.circuit.banks.push_back({table, column});
    return to_.load(static_cast<ir::ArrayId>(bank), load.type, {row});
  }

  Expr row_of(const ir::Node& load) {
    Expr row = from_.number(DType::uint32, 0);
    for (std::size_t axis = 0; axis < load.operands.size(); ++axis) {
      if (is_uniform(from_[load.operands[axis]])) continue;
      const Expr extent = from_.cast(program_[load.array()].shape[axis], DType::uint32);
      row = from_.add(from_.mul(row, extent), from_.cast(load.operands[axis], DType::uint32));
    }
    return row;
  }

  ir::Program& program_;
  ir::Graph& from_;
  const Unfolded& unfolded_;
  Core& core_;
  ir::Graph& to_;
  std::unordered_map<Expr, Expr> wired_;
  std::vector<Expr> positions_;
  std::map<Tap, Expr> taps_;
  std::map<Expr, Expr> fields_;
  // The key of each stream, table and bank, by its number.
  std::vector<ir::ArrayId> streamed_;
  std::vector<std::pair<ir::ArrayId, ir::AxisSet>> tabled_;
  std::vector<std::pair<std::size_t, std::size_t>> banked_;
};

}  // namespace

void wire(ir::Program& program, const Unfolded& unfolded, Core& core) { Wirer(program, unfolded, core).run(); }

}  // namespace weft::fpga
