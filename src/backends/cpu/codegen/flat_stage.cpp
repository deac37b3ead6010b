#include "backends/cpu/codegen/flat_stage.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "ir/index/flat.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/reduction.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::cpu {
namespace {

using ir::Expr;
using ir::Op;

constexpr std::int64_t max_small_size = 64;

struct Operand {
  ir::ArrayId array;
  bool is_whole;  // It is always the stored array itself, never a tile or a padded copy.
};

class StageFlattener {
 public:
  StageFlattener(const ir::Program& program, const compiler::Kernel& kernel, const compiler::Stage& stage)
      : program_(program), stage_(stage) {
    flat_.rank = static_cast<int>(stage.shape.size());
    flat_.may_stream = &stage == &kernel.stages.back() && kernel.collective.index() == 0;
    const auto is_tiny = [&](Expr extent) {
      return program.graph.as_integer(extent).value_or(max_small_size + 1) <= max_small_size;
    };
    flat_.is_small = stage.shape.size() == 1 && is_tiny(stage.shape[0]);
    signature().size = Signature::begin(stage.shape.size());
    for (const compiler::Access& access : stage.accesses) {
      for (const Expr load : access.loads) operand_of_[load] = operands_.size();
      const bool is_padded =
          std::ranges::any_of(access.windows, [](const auto& window) { return window.edge.has_value(); });
      add_operand({access.array, !is_padded && !compiler::is_staged(kernel, access.array)});
    }
    for (const ir::ArrayId result : stage.results) add_operand({result, false});
  }

  FlatStage build(const Layout& layout) {
    signature().layout = layout;
    std::vector<Expr> block = copy(stage_.values);
    const std::size_t count = block.size();
    std::vector<Expr> index;
    for (int axis = 0; axis < flat_.rank; ++axis) index.push_back(graph().index(axis));
    std::vector<Expr> place = index;
    if (layout.summed_axis != Layout::none) place[layout.summed_axis] = place_of_total(layout);
    for (std::size_t k = 0; k < count; ++k) {
      const DType type = layout.summed_axis != Layout::none ? DType::float64 : graph()[block[k]].type;
      block.push_back(graph().load(static_cast<ir::ArrayId>(stage_.accesses.size() + k), type, place));
    }

    // For each position of the unrolled axes in row-major order: the values, then their places.
    std::vector<Expr> all;
    for (const std::vector<Expr>& position : unrolled_positions(index)) {
      std::ranges::copy(ir::substitute(graph(), block, position), std::back_inserter(all));
    }
    all = ir::rewrite(graph(), graph(), all, [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
      return graph()[old].op == Op::load ? std::optional(flatten(graph()[old], position)) : std::nullopt;
    });

    const std::size_t group = side_by_side() * block.size();
    for (std::size_t first = 0; first < all.size(); first += group) {
      for (std::size_t k = 0; k < count; ++k) {
        FlatStage::Store& store = flat_.stores.emplace_back(FlatStage::Store{all[first + count + k], {}});
        for (std::size_t at = first; at < first + group; at += block.size()) store.values.push_back(all[at + k]);
      }
    }
    return std::move(flat_);
  }

 private:
  ir::Graph& graph() { return flat_.graph; }
  Signature& signature() { return flat_.signature; }
  std::int64_t short_extent(int axis) const { return program_.graph.as_integer(stage_.shape[axis]).value_or(1); }
  Expr argument(std::size_t place, DType type) { return graph().variable(static_cast<ir::VariableId>(place), type); }

  // Along the lane axis it depends on the block, so the emitter adds it.
  Expr place_of_total(const Layout& layout) {
    if (layout.summed_axis == layout.lane_axis) return graph().integer(0);
    return graph().apply(
        Op::shr, {graph().index(layout.summed_axis), graph().integer(std::countr_zero(ir::to_bits(ir::column_leaf)))});
  }

  void add_operand(const Operand& operand) {
    operands_.push_back(operand);
    signature().operands.push_back(signature().size);
    signature().size += 1 + program_[operand.array].shape.size();
  }

  // Into the nest's graph, with variables as arguments and loads by operand.
  std::vector<Expr> copy(std::span<const Expr> roots) {
    const ir::Graph& from = program_.graph;
    return ir::rewrite(from, graph(), roots, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
      const ir::Node& node = from[old];
      if (node.op == Op::load) {
        return graph().load(static_cast<ir::ArrayId>(operand_of_.at(old)), node.type,
                            {operands.begin(), operands.end()});
      }
      if (node.op != Op::variable) return std::nullopt;
      const auto [place, is_new] = places_.try_emplace(old, signature().size);
      if (is_new) {
        signature().variables.push_back(static_cast<ir::VariableId>(node.payload));
        ++signature().size;
      }
      return argument(place->second, node.type);
    });
  }

  std::vector<std::vector<Expr>> unrolled_positions(const std::vector<Expr>& index) {
    std::vector<std::vector<Expr>> positions{index};
    for (int axis = 0; axis < flat_.rank; ++axis) {
      if ((signature().layout.unrolled & ir::axis_bit(axis)) == 0) continue;
      std::vector<std::vector<Expr>> more;
      for (const std::vector<Expr>& position : positions) {
        for (std::int64_t k = 0; k < short_extent(axis); ++k) more.emplace_back(position)[axis] = graph().integer(k);
      }
      positions = std::move(more);
    }
    return positions;
  }

  std::size_t side_by_side() {
    std::size_t count = 1;
    for (int axis = signature().layout.lane_axis + 1; axis < flat_.rank; ++axis) count *= short_extent(axis);
    return count;
  }

  Expr offset_of(std::size_t which, std::span<const Expr> position) {
    const ir::Shape& shape = program_[operands_[which].array].shape;
    struct Part {
      Expr position;
      Expr stride;
    };
    std::vector<Expr> strides(shape.size());
    std::optional<std::int64_t> dense = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      strides[axis] = dense ? graph().integer(*dense) : argument(signature().operands[which] + 1 + axis, DType::int64);
      const bool stays_dense = dense && compiler::is_short(program_.graph, shape[axis]);
      dense = stays_dense ? std::optional(*dense * program_.graph.as_integer(shape[axis]).value_or(1)) : std::nullopt;
    }
    std::vector<Part> parts;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (program_.graph.as_integer(shape[axis]) == 1) continue;
      const bool may_rejoin = operands_[which].is_whole && !parts.empty() && graph()[position[axis]].op == Op::rem;
      const std::optional<Expr> flat =
          may_rejoin ? ir::rejoin(graph(), parts.back().position, position[axis], copy({&shape[axis], 1})[0])
                     : std::nullopt;
      if (flat) parts.pop_back();
      parts.push_back({flat.value_or(position[axis]), strides[axis]});
    }
    Expr offset = graph().integer(0);
    for (const Part& part : parts) offset = graph().add(offset, graph().mul(part.position, part.stride));
    return offset;
  }

  Expr flatten(const ir::Node& load, std::span<const Expr> position) {
    ir::LinearForm form = ir::linear_form(graph(), offset_of(slot(load.array()), position));
    // Terms that change least come first, so that their sums can be hoisted.
    std::ranges::stable_sort(form.terms, {}, [&](const auto& term) {
      return std::pair(graph()[term.expr].loops.size(), graph()[term.expr].axes);
    });
    std::vector<Expr> parts{graph().integer(0), graph().integer(0), graph().integer(form.constant)};
    for (const auto [term, coefficient] : form.terms) {
      Expr& part = parts[may_vary_by_lane(term) ? FlatStage::by_lane : FlatStage::same_in_all_lanes];
      part = graph().add(part, graph().mul(term, graph().integer(coefficient)));
    }
    return graph().load(load.array(), load.type, std::move(parts));
  }

  bool may_vary_by_lane(Expr term) {
    const int lane_axis = signature().layout.lane_axis;
    const ir::Node& node = graph()[term];
    if (lane_axis == Layout::none) return false;
    return (node.axes & ir::axis_bit(lane_axis)) != 0 ||
           (!node.loops.empty() && !ir::find_all(graph(), {&term, 1}, Op::carried).empty());
  }

  const ir::Program& program_;
  const compiler::Stage& stage_;
  FlatStage flat_;
  std::vector<Operand> operands_;
  std::unordered_map<Expr, std::size_t> operand_of_;
  std::unordered_map<Expr, std::size_t> places_;
};

}  // namespace

FlatStage flatten_stage(const ir::Program& program, const compiler::Kernel& kernel, std::size_t stage,
                        const Layout& layout) {
  return StageFlattener(program, kernel, kernel.stages[stage]).build(layout);
}

}  // namespace weft::cpu
