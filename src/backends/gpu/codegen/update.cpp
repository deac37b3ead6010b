// Updates. The result holds the base's elements already, so a thread only writes one value into it.
#include "backends/gpu/codegen/kernels.hpp"

namespace weft::gpu {

void write(const ir::Update& update, Script& script) {
  const std::size_t rank = update.start.size();
  Arguments arguments{{{"result", script.result()}}, {{"values", update.values}}, {}};
  Text text;
  text.line("idx rest = w, at = corner;");
  Size corner = 0;
  for (std::size_t axis = rank; axis-- > 0;) {
    const Size stride = script.count(script.result(), axis + 1, rank);
    corner = corner + script.size(update.start[axis]) * stride;
    text.line("at += REMAINDER(e{0}, rest) * s{0};\nrest = QUOTIENT(e{0}, rest);", axis);
    arguments.numbers.emplace_back(fmt::format("e{}", axis), script.count(update.values, axis, axis + 1));
    arguments.numbers.emplace_back(fmt::format("s{}", axis), stride * update.step[axis]);
  }
  text.line("(void)rest;\nresult[at] = values[w];");
  arguments.numbers.emplace_back("corner", corner);
  script.for_each(script.count(update.values, 0, rank), arguments, text.str());
}

// The sort is stable, so of equal positions the last in the sorted order is the one that must win.
void write(const ir::UpdateAt& update, Script& script) {
  const Sorted sorted = sort_rows(script, update.positions, true);
  script.for_each(
      script.count(update.values),
      {{{"result", script.result()}},
       {{"values", update.values}, {"targets", sorted.values}, {"order", sorted.positions.value_or(sorted.values)}},
       {{"size", script.count(script.result(), 0, script.rank(script.result()))}}},
      R"(if (w + 1 < items && targets[w + 1] == targets[w]) continue;
                     if (targets[w] >= 0 && targets[w] < size) result[targets[w]] = values[order[w]];)");
}

}  // namespace weft::gpu
