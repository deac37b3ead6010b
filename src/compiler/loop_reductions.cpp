#include "compiler/loop_reductions.hpp"

#include <algorithm>

#include "compiler/plan.hpp"
#include "compiler/traits.hpp"
#include "ir/reduction.hpp"

namespace weft::compiler {
namespace {

constexpr std::int64_t few_elements = 32;
// Of a window of several axes, within a loop. That loop may become an axis, along which the results then fill the
// lanes.
constexpr std::int64_t few_in_window = 256;

bool is_over_at_most(const ir::Program& program, const ir::Reduce& reduce, std::int64_t most) {
  std::int64_t count = 1;
  for (int axis = reduce.first_axis; axis < reduce.end_axis; ++axis) {
    const std::optional<std::int64_t> extent = program.graph.as_integer(program[reduce.source].shape[axis]);
    count *= std::min(extent.value_or(most + 1), most + 1);
    count = std::min(count, most + 1);
  }
  return count <= most;
}

std::vector<bool> find_within_loops(const ir::Program& program) {
  std::vector<bool> is_within(program.definitions.size());
  for (std::size_t place = 0; place < is_within.size(); ++place) {
    if (const auto* loop = std::get_if<ir::Loop>(&program.definitions[place].operation))
      std::fill_n(is_within.begin() + static_cast<std::ptrdiff_t>(loop->body.definitions[0]),
                  place - loop->body.definitions[0], true);
  }
  return is_within;
}

}  // namespace

void loop_reductions(ir::Program& program) {
  const std::vector<bool> is_in_loop = find_within_loops(program);
  std::vector<Traits> traits;
  for (ir::Definition& definition : program.definitions) {
    if (auto* reduce = std::get_if<ir::Reduce>(&definition.operation); reduce != nullptr && !reduce->keeps_order) {
      const bool is_all_pairs = traits[program.definer[slot(reduce->source)]].expands &&
                                long_axes(program.graph, program[definition.results[0]].shape) != 0;
      reduce->keeps_order = is_float(program[definition.results[0]].type);
      const bool is_over_window = is_in_loop[traits.size()] && reduce->end_axis - reduce->first_axis > 1;
      if (is_all_pairs || is_over_at_most(program, *reduce, is_over_window ? few_in_window : few_elements))
        definition.operation = ir::Map{{ir::reduction_as_loop(program, *reduce)}};
    }
    traits.push_back(traits_of_next(program, traits));
  }
}

}  // namespace weft::compiler
