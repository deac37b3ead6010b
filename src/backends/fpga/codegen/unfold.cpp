#include "backends/fpga/codegen/unfold.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "backends/fpga/codegen/legalise.hpp"
#include "base/errors.hpp"
#include "ir/edges.hpp"
#include "ir/guard.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::fpga {
namespace {

using ir::Expr;
using ir::Op;
using ir::Point;

// Reads further apart than this are cheaper as two ports of the memory.
constexpr std::int64_t max_gap_in_lines = 8;
constexpr std::int64_t max_gap_in_positions = 512;

std::int64_t floor_div(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

// A load that reads what lies `ahead` of the scan, and is needed from the position `first` on.
struct Request {
  Expr load;
  Point ahead;
  Point first;
};

// Requests that one source serves. It runs as far ahead as any of them, and the others look back.
struct Supply {
  std::vector<Request> requests{};
  Point ahead{};

  void add(const Request& request) {
    if (requests.empty()) ahead = request.ahead;
    std::ranges::transform(ahead, request.ahead, ahead.begin(), std::ranges::max);
    requests.push_back(request);
  }

  Point steps_back(const Request& request) const {
    Point steps{};
    std::ranges::transform(ahead, request.ahead, steps.begin(), std::minus());
    return steps;
  }

  Point first() const {
    Point least{};
    for (const Request& request : requests) {
      const Point steps = steps_back(request);
      for (std::size_t axis = 0; axis < least.size(); ++axis)
        least[axis] = std::min(least[axis], request.first[axis] - steps[axis]);
    }
    return least;
  }
};

// How far a load advances along an axis of its array for each step of the scan.
struct Move {
  std::size_t axis;
  std::size_t scan_axis;
  std::int64_t stride;
};

// Loads of a stored array that differ only in how far ahead they read.
struct StreamSupply : Supply {
  ir::ArrayId array;
  std::vector<Expr> position;  // The position with the look-ahead subtracted.
  ir::EdgeRules rules;
  std::vector<Move> moves;
};

class Unfolder {
 public:
  Unfolder(ir::Program& program, const Chain& chain, Core& core)
      : program_(program),
        graph_(program.graph),
        chain_(chain),
        core_(core),
        may_tap_(!has_loops(graph_, chain.front().stage)),
        supplies_(chain.size()) {
    for (std::size_t axis = 0; axis < chain.front().scan_axes.size(); ++axis) {
      if (chain.front().scan_axes[axis] != side_by_side) core.axes.push_back(axis);
    }
  }

  // A station's readers come before it in the chain, so all of its requests are known when it is reached.
  Unfolded run() {
    for (std::size_t number = 0; number < chain_.size(); ++number) {
      const PlacedStage& placed = chain_[number];
      const Supply& supply = supplies_[number];
      const std::vector<Expr> values = copies_of(placed, supply.ahead);
      if (number == 0) unfolded_.results = values;
      for (const Request& request : supply.requests)
        look_back(supply, request, {values[copy_read_by(placed, request.load)], false});
      const Point first = supply.first();
      for (const Expr load : ir::find_all(graph_, values, Op::load)) request(load, first);
    }
    for (const StreamSupply& supply : stream_supplies()) {
      for (const Request& request : supply.requests) look_back(supply, request, {head_of(supply), true});
    }
    return std::move(unfolded_);
  }

 private:
  int innermost() const { return static_cast<int>(core_.axes.size()) - 1; }
  std::int64_t lanes_along(int scan_axis) const { return scan_axis == innermost() ? core_.lanes : 1; }

  // The positions on the station's side-by-side axes, in row-major order.
  std::vector<Point> places_of(const PlacedStage& placed) const {
    std::vector<Point> places{{}};
    for (std::size_t axis = placed.scan_axes.size(); axis-- > 0;) {
      if (placed.scan_axes[axis] != side_by_side) continue;
      const std::size_t inner = places.size();
      places.resize(inner * graph_.as_integer(placed.stage.shape[axis]).value());
      for (std::size_t k = inner; k < places.size(); ++k) ++(places[k] = places[k - inner])[axis];
    }
    return places;
  }

  // The station's values, ordered by lane, then place, then result. Places are substituted first, so that they share
  // any loop that does not depend on them.
  std::vector<Expr> copies_of(const PlacedStage& placed, const Point& ahead) {
    const std::vector<Expr> values = extended(placed);
    std::vector<Expr> position(placed.scan_axes.size());
    std::vector<Expr> lane_values;
    for (const Point& place : places_of(placed)) {
      for (std::size_t axis = 0; axis < position.size(); ++axis)
        position[axis] = placed.scan_axes[axis] == side_by_side ? graph_.integer(place[axis]) : graph_.index(axis);
      std::ranges::copy(ir::substitute(graph_, values, position), std::back_inserter(lane_values));
    }
    std::vector<Expr> all;
    for (int lane = 0; lane < core_.lanes; ++lane) {
      for (std::size_t axis = 0; axis < position.size(); ++axis) {
        const int along = placed.scan_axes[axis];
        if (along == side_by_side) continue;
        position[axis] = graph_.add(graph_.mul(graph_.index(along), graph_.integer(lanes_along(along))),
                                    graph_.integer(ahead[along] * lanes_along(along) + lane % lanes_along(along)));
      }
      std::ranges::copy(ir::substitute(graph_, lane_values, position), std::back_inserter(all));
    }
    return legalise(graph_, all);
  }

  // The station's values with its edge rules applied, so that they are valid out of bounds too.
  std::vector<Expr> extended(const PlacedStage& placed) {
    const ir::Shape& shape = placed.stage.shape;
    const auto rule = [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
      const ir::Node& node = graph_[old];
      if (node.op == Op::index && placed.rules.at(node.payload))
        return ir::resolve_edge(graph_, *placed.rules.at(node.payload), old, shape[node.payload]);
      if (node.op != Op::load) return std::nullopt;
      return extended_load(placed, old, {operands.begin(), operands.end()});
    };
    return ir::rewrite(graph_, graph_, without_spare_lanes(placed.stage), rule);
  }

  // Lanes outside a line get arbitrary data, so their `while` loops are disabled lest they never end.
  std::vector<Expr> without_spare_lanes(const compiler::Stage& stage) {
    if (core_.lanes == 1 || !has_loops(graph_, stage)) return stage.values;
    const std::size_t axis = core_.axes.back();
    return ir::narrow_guards(graph_, stage.values, [&](std::span<const Expr> nest) {
      if ((graph_[nest.front()].axes & ir::axis_bit(axis)) == 0) return graph_.constant(DType::boolean, 1);
      const Rows rows = axis == 0 && core_.rows ? *core_.rows : Rows{graph_.integer(0), stage.shape[axis]};
      return ir::in_range(graph_, graph_.sub(graph_.index(axis), rows.begin), graph_.sub(rows.end, rows.begin));
    });
  }

  Expr extended_load(const PlacedStage& placed, Expr load, std::vector<Expr> position) {
    const ir::Node& node = graph_[load];
    const bool is_staged = station_of(node.array()).has_value();
    if (!is_staged && !is_uniform(node) && !is_streamed(graph_, load))
      return ir::resolve_edges(program_, graph_.remake(node, position), ~ir::AxisSet{0});

    ir::EdgeRules rules = node.edges();
    Expr is_inside = graph_.constant(DType::boolean, 1);
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      const std::optional<Shift> shift = shift_of(program_, placed, load, axis);
      if (!shift) continue;
      position[axis] = graph_.add(graph_.index(shift->axis), graph_.integer(shift->offset));
      rules.at(axis) = is_staged ? std::nullopt : shift->rule;
      if (!is_staged || shift->rule != Edge::zero) continue;
      const Expr extent = program_[node.array()].shape[axis];
      is_inside = graph_.apply(Op::bit_and, {is_inside, ir::in_range(graph_, position[axis], extent)});
    }
    return graph_.select(is_inside, program_.load(node.array(), position, rules), graph_.number(node.type, 0));
  }

  std::optional<std::size_t> station_of(ir::ArrayId array) const {
    for (std::size_t number = 0; number < chain_.size(); ++number) {
      if (std::ranges::count(chain_[number].stage.results, array) > 0) return number;
    }
    return std::nullopt;
  }

  std::int64_t offset_of(Expr load, std::size_t axis) const {
    return ir::linear_form(graph_, graph_[load].operands[axis]).constant;
  }

  std::size_t copy_read_by(const PlacedStage& placed, Expr load) const {
    std::int64_t lane = 0;
    Point place{};
    for (std::size_t axis = 0; axis < placed.scan_axes.size(); ++axis) {
      const std::int64_t offset = offset_of(load, axis);
      if (placed.scan_axes[axis] == innermost()) lane = offset - floor_div(offset, core_.lanes) * core_.lanes;
      if (placed.scan_axes[axis] == side_by_side) place[axis] = offset;
    }
    const std::vector<Point> places = places_of(placed);
    const auto found = std::ranges::find(places, place);
    if (found == places.end()) bug("a stage is read outside a short axis");
    const std::vector<ir::ArrayId>& results = placed.stage.results;
    return (lane * places.size() + (found - places.begin())) * results.size() +
           (std::ranges::find(results, graph_[load].array()) - results.begin());
  }

  void request(Expr load, const Point& first) {
    Request request{load, {}, first};
    if (const std::optional<std::size_t> number = station_of(graph_[load].array())) {
      for (std::size_t axis = 0; const int along : chain_[*number].scan_axes) {
        if (along != side_by_side) request.ahead[along] = floor_div(offset_of(load, axis), lanes_along(along));
        ++axis;
      }
      supplies_[*number].add(request);
    } else if (may_tap_ && !is_uniform(graph_[load]) && is_streamed(graph_, load)) {
      const auto known = std::ranges::find(streamed_, load, &Request::load);
      if (known == streamed_.end()) return streamed_.push_back(request);
      std::ranges::transform(known->first, first, known->first.begin(), std::ranges::min);
    }
  }

  std::vector<StreamSupply> stream_supplies() {
    std::vector<StreamSupply> supplies;
    for (const Request& request : streamed_) {
      StreamSupply own = supply_for(request);
      if (std::ranges::none_of(supplies, [&](StreamSupply& supply) { return absorb(supply, own); }))
        supplies.push_back(std::move(own));
    }
    return supplies;
  }

  StreamSupply supply_for(Request request) {
    const ir::Node& node = graph_[request.load];
    StreamSupply supply{{}, node.array(), node.operands, node.edges()};
    for (std::size_t axis = 0; axis < node.operands.size(); ++axis) {
      Expr& position = supply.position[axis];
      const ir::LinearForm form = ir::linear_form(graph_, position);
      const auto moves = [&](const ir::LinearForm::Term& term) { return graph_[term.expr].axes != 0; };
      const auto term = std::ranges::find_if(form.terms, moves);
      const auto is_moved_too = [&](Expr other) { return (graph_[other].axes & graph_[position].axes) != 0; };
      if (std::ranges::count_if(form.terms, moves) != 1 || graph_[term->expr].op != Op::index ||
          term->coefficient < 1 || std::ranges::count_if(node.operands, is_moved_too) > 1)
        continue;
      const std::size_t along = graph_[term->expr].payload;
      supply.moves.push_back({axis, along, term->coefficient});
      request.ahead[along] = floor_div(form.constant, term->coefficient);
      position = graph_.sub(position, graph_.integer(request.ahead[along] * term->coefficient));
    }
    supply.add(request);
    return supply;
  }

  // Merges `other` into `supply` if it can. A load with no edge rule stays in range, so any rule suits it.
  bool absorb(StreamSupply& supply, const StreamSupply& other) const {
    const auto is_near = [&](const Request& request) {
      for (int axis = 0; axis <= innermost(); ++axis) {
        const double gap =
            static_cast<double>(request.ahead[axis]) - static_cast<double>(other.requests[0].ahead[axis]);
        if (std::abs(gap) > (axis == innermost() ? max_gap_in_positions : max_gap_in_lines)) return false;
      }
      return true;
    };
    if (supply.array != other.array || supply.position != other.position) return false;
    ir::EdgeRules rules = supply.rules;
    for (std::size_t axis = 0; axis < rules.size(); ++axis) {
      if (!rules[axis]) rules[axis] = other.rules[axis];
      if (other.rules[axis] && rules[axis] != other.rules[axis]) return false;
    }
    if (std::ranges::none_of(supply.requests, is_near)) return false;
    supply.rules = rules;
    supply.add(other.requests[0]);
    return true;
  }

  Expr head_of(const StreamSupply& supply) {
    std::vector<Expr> position = supply.position;
    for (const auto [axis, along, stride] : supply.moves)
      position[axis] = graph_.add(position[axis], graph_.integer(supply.ahead[along] * stride));
    return program_.load(supply.array, position, supply.rules);
  }

  void look_back(const Supply& supply, const Request& request, Lookback back) {
    back.steps = supply.steps_back(request);
    for (std::size_t axis = 0; axis < back.steps.size(); ++axis)
      core_.lead[axis] = std::max(core_.lead[axis], back.steps[axis] - request.first[axis]);
    unfolded_.lookbacks.emplace(request.load, back);
  }

  ir::Program& program_;
  ir::Graph& graph_;
  const Chain& chain_;
  Core& core_;
  bool may_tap_;
  std::vector<Supply> supplies_;  // By station.
  std::vector<Request> streamed_;
  Unfolded unfolded_;
};

}  // namespace

Unfolded unfold(ir::Program& program, const Chain& chain, Core& core) { return Unfolder(program, chain, core).run(); }

bool is_streamed(const ir::Graph& graph, Expr load) {
  const auto depends_on_data = [&](Expr expr) {
    return (graph[expr].op == Op::load || graph[expr].op == Op::loop) && graph[expr].axes != 0;
  };
  return graph[load].loops.empty() &&
         std::ranges::none_of(ir::post_order(graph, graph[load].operands), depends_on_data);
}

}  // namespace weft::fpga
