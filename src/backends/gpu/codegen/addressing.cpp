#include "backends/gpu/codegen/addressing.hpp"

#include <algorithm>

#include "compiler/halo.hpp"
#include "ir/edges.hpp"
#include "ir/index/flat.hpp"
#include "ir/rewrite.hpp"

namespace weft::gpu {

using compiler::Halo;
using compiler::Stage;
using compiler::Window;
using ir::Expr;
using ir::Op;

Addressing::Addressing(ir::Program& program, const compiler::Kernel& kernel, const ir::Point& tile)
    : program_(program), graph_(program.graph), kernel_(kernel), tile_(tile) {
  for (const Stage& stage : std::span(kernel.stages).first(kernel.stages.size() - 1)) {
    for (const ir::ArrayId result : stage.results) producers_[result] = &stage;
  }
}

ir::Point Addressing::box_of(const Stage& stage) const { return compiler::box_of(graph_, stage, tile_); }

ir::Shape Addressing::tile_shape(const Stage& stage) {
  const ir::Point box = box_of(stage);
  ir::Shape shape;
  while (shape.size() < stage.shape.size()) shape.push_back(graph_.integer(box[shape.size()]));
  return shape;
}

Expr Addressing::from_tile(const Stage& reader, const ir::Node& load, std::vector<Expr> position, bool in_interior) {
  const Stage& producer = *producers_.at(load.array());
  Expr inside = graph_.constant(DType::boolean, 1);
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    const Halo& halo = producer.halo[axis];
    if (halo.tile_axis == Window::no_axis) continue;
    const std::size_t own = std::ranges::find(reader.halo, halo.tile_axis, &Halo::tile_axis) - reader.halo.begin();
    const Edge rule = in_interior ? Edge::wrap : load.edges().at(axis).value_or(Edge::wrap);
    if (rule == Edge::zero)
      inside = graph_.apply(Op::bit_and, {inside, ir::in_range(graph_, position[axis], producer.shape[axis])});
    std::vector<Expr> origin = program_.identity(reader.shape);
    origin[own] = graph_.integer(0);
    const Expr step =
        rule == Edge::zero || rule == Edge::wrap
            ? ir::substitute(graph_, {&position[axis], 1}, origin)[0]
            : graph_.sub(ir::resolve_edge(graph_, rule, position[axis], producer.shape[axis]), graph_.index(own));
    position[axis] = graph_.add(graph_.add(graph_.index(first_local_index + own), step),
                                graph_.integer(reader.halo[own].low - halo.low));
  }
  const Expr element = graph_.load(load.array(), load.type, {ir::flatten(graph_, position, tile_shape(producer))});
  return graph_.select(inside, element, graph_.number(load.type, 0));
}

std::vector<Expr> Addressing::flatten(const Stage& stage, std::span<const Expr> values, bool in_interior) {
  const auto for_stored = [&](const auto& rewrite) {
    return [&, rewrite](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
      const ir::Node& node = graph_[old];
      if (node.op != Op::load || producers_.contains(node.array())) return std::nullopt;
      return rewrite(node, std::vector(position.begin(), position.end()));
    };
  };
  std::vector<Expr> flat =
      ir::rewrite(graph_, graph_, values, [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
        if (graph_[old].op != Op::load || !producers_.contains(graph_[old].array())) return std::nullopt;
        return from_tile(stage, graph_[old], {position.begin(), position.end()}, in_interior);
      });
  if (!in_interior) {
    flat = ir::rewrite(graph_, graph_, flat, for_stored([&](const ir::Node& load, std::vector<Expr> position) {
                         return ir::resolve_edges(program_, graph_.remake(load, std::move(position)), ~ir::AxisSet{0});
                       }));
  }
  return ir::rewrite(graph_, graph_, flat, for_stored([&](const ir::Node& load, const std::vector<Expr>& position) {
                       return graph_.load(load.array(), load.type,
                                          {ir::flatten(graph_, position, program_[load.array()].shape)});
                     }));
}

Expr Addressing::own_offset(const Stage& stage) {
  std::vector<Expr> position = program_.identity(stage.shape);
  if (&stage == &kernel_.stages.back()) return ir::flatten(graph_, position, stage.shape);
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    if (stage.halo[axis].tile_axis != Window::no_axis) position[axis] = graph_.index(first_local_index + axis);
  }
  return ir::flatten(graph_, position, tile_shape(stage));
}

Expr Addressing::is_interior(const Stage& stage) {
  Expr holds = graph_.constant(DType::boolean, 1);
  const auto expect_within = [&](Expr position, Expr extent) {
    holds = graph_.apply(Op::bit_and, {holds, ir::in_range(graph_, position, extent)});
  };
  for (std::size_t axis = 0; axis < stage.shape.size() && &stage != &kernel_.stages.back(); ++axis) {
    if (stage.halo[axis].tile_axis != Window::no_axis) expect_within(graph_.index(axis), stage.shape[axis]);
  }
  for (const compiler::Access& access : stage.accesses) {
    for (std::size_t axis = 0; axis < access.windows.size(); ++axis) {
      const Window& window = access.windows[axis];
      if (!window.edge) continue;
      const Expr base = window.axis == Window::no_axis
                            ? graph_.integer(0)
                            : graph_.mul(graph_.index(window.axis), graph_.integer(window.scale));
      for (const Expr end : {window.low, window.high})
        expect_within(graph_.add(base, end), program_[access.array].shape[axis]);
    }
  }
  return holds;
}

}  // namespace weft::gpu
