#include "compiler/loop_reductions.hpp"

#include <algorithm>

#include "compiler/plan.hpp"
#include "compiler/traits.hpp"
#include "ir/reduction.hpp"

namespace weft::compiler {
namespace {

constexpr std::int64_t few_elements = 32;

bool is_over_few(const ir::Program& program, const ir::Reduce& reduce) {
  std::int64_t count = 1;
  for (int axis = reduce.first_axis; axis < reduce.end_axis; ++axis) {
    const std::optional<std::int64_t> extent = program.graph.as_integer(program[reduce.source].shape[axis]);
    count *= std::min(extent.value_or(few_elements + 1), few_elements + 1);
  }
  return count <= few_elements;
}

}  // namespace

void loop_reductions(ir::Program& program) {
  std::vector<Traits> traits;
  for (ir::Definition& definition : program.definitions) {
    if (auto* reduce = std::get_if<ir::Reduce>(&definition.operation); reduce != nullptr && !reduce->keeps_order) {
      const bool is_all_pairs = traits[program.definer[slot(reduce->source)]].expands &&
                                long_axes(program.graph, program[definition.results[0]].shape) != 0;
      reduce->keeps_order = is_float(program[definition.results[0]].type);
      if (is_all_pairs || is_over_few(program, *reduce))
        definition.operation = ir::Map{{ir::reduction_as_loop(program, *reduce)}};
    }
    traits.push_back(traits_of_next(program, traits));
  }
}

}  // namespace weft::compiler
