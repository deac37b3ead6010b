// The updates: a core writes into the memory of the base, or of a new array.
#include <algorithm>

#include "backends/fpga/design/collectives.hpp"
#include "ir/edges.hpp"
#include "ir/rewrite.hpp"

namespace weft::fpga {
namespace {

using compiler::Stage;
using ir::Expr;

// On a ring, an FPGA writes the part of the window that lies in its own rows of the base.
Ending ending_for(Launcher& launcher, const ir::Update& update, ir::ArrayId result) {
  Assembler& code = launcher.code;
  Storage& storage = launcher.storage;
  const ir::Shape window = storage.shape_of(update.values);
  if (!storage.is_on_ring() || window.empty() || compiler::is_short(code.program().graph, window[0]) ||
      update.step[0] != 1)
    return {{result}};
  const Value rows = code.value(storage.shape_of(update.base)[0]);
  const Rows own = storage.own_rows(rows);
  const auto in_window = [&](Expr row) {
    return code.hold(lesser(greater(code.value(row) - update.start[0], 0), window[0]));
  };
  return {.results = {result},
          .rows = Rows{in_window(own.begin), in_window(own.end)},
          .overhang = greater(rows - window[0], 0)};
}

// Copies the slabs before and after the window, axis by axis. Round a window that is empty or has gaps, the second slab
// is the whole base.
void copy_surroundings(Launcher& launcher, const ir::Update& update, ir::ArrayId result) {
  Assembler& code = launcher.code;
  const ir::Shape shape = launcher.storage.shape_of(update.base);
  const ir::Shape window = launcher.storage.shape_of(update.values);
  const bool is_solid = std::ranges::all_of(update.step, [](std::int64_t step) { return step == 1; });
  const Value has_hole = code.hold(code.truth(is_solid) & (code.product(window) > 0));
  // Through a view, a ring fetches no rows. Those that are not valid stay so.
  const ir::ArrayId base = code.declare(launcher.storage.type_of(result), shape, code.address_of(update.base));
  code.for_each(code.number(0), code.number(2 * std::ssize(shape)), [&](Value side) {
    ir::Shape slab;
    std::vector<Expr> position;
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      const Value low = choice(has_hole, code.value(update.start[axis]), 0);
      const Value high = choice(has_hole, low + window[axis], 0);
      const Value is_done = side > 2 * axis + 1;
      const Value begin = code.hold(choice(is_done, low, choice(equal(side, 2 * axis + 1), high, 0)));
      slab.push_back(code.hold(choice(is_done, high, choice(equal(side, 2 * axis), low, shape[axis])) - begin));
      position.push_back(begin + code.index(axis));
    }
    launcher.write(slab, {code.truth(true), launcher.address_in(result, position), code.program().load(base, position)},
                   {{result}});
  });
  launcher.storage.copy_validity(result, update.base);
}

void redirect_loads(ir::Graph& graph, Stage& stage, ir::ArrayId from, ir::ArrayId to) {
  const auto rule = [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
    const ir::Node& node = graph[old];
    if (node.op != ir::Op::load || node.array() != from) return std::nullopt;
    return graph.load(to, node.type, {position.begin(), position.end()}, node.edges());
  };
  stage.values = ir::rewrite(graph, graph, stage.values, rule);
}

}  // namespace

void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Update& update) {
  Assembler& code = launcher.code;
  Storage& storage = launcher.storage;
  const ir::ArrayId result = kernel.results[0];
  const ir::Shape window = storage.shape_of(update.values);
  std::vector<Stage> stages = kernel.stages;
  if (stages.empty()) stages = {{window, {}, {launcher.same_place(update.values)}}};

  const Ending ending = ending_for(launcher, update, result);
  if (!ending.rows) storage.share(update.base);
  if (kernel.writing == compiler::Writing::to_new_array) {
    storage.provide(result);
    copy_surroundings(launcher, update, result);
  } else {
    storage.hand_over({&result, 1}, {&update.base, 1});
    for (Stage& stage : stages) redirect_loads(code.program().graph, stage, update.base, result);
  }
  std::vector<Expr> position = code.program().identity(window);
  for (std::size_t axis = 0; axis < window.size(); ++axis)
    position[axis] = code.value(position[axis]) * update.step[axis] + update.start[axis];
  stages.back().values = {code.truth(true), launcher.address_in(result, position), stages.back().values[0]};
  launcher.write(stages, ending);
}

void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::UpdateAt& update) {
  Assembler& code = launcher.code;
  const ir::ArrayId result = kernel.results[0];
  launcher.storage.hand_over({&result, 1}, {&update.base, 1});
  const Value flat = launcher.same_place(update.positions);
  launcher.write(launcher.storage.shape_of(update.values),
                 {ir::in_range(code.program().graph, flat, launcher.storage.count_of(result)),
                  (code.address_of(result) + flat).as(DType::uint32), launcher.same_place(update.values)},
                 {{result}});
}

}  // namespace weft::fpga
