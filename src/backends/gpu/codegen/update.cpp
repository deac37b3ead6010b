// Updates. The result holds the base's elements already, so a thread only writes one value into it.
#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/sort.hpp"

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

// Of equal positions the last must win. Where a GPU writes a good part of the array, each value claims its element.
// Otherwise the positions are sorted, which is stable.
void write(const ir::UpdateAt& update, Script& script) {
  constexpr std::int64_t most_elements_per_value = 64;
  const Size count = script.count(update.values);
  const Size size = script.count(script.result(), 0, script.rank(script.result()));
  const auto by_sorting = [&] {
    const Sorted sorted = merge_sort(script, update.positions, true);
    script.for_each(count,
                    {{{"result", script.result()}},
                     {{"values", update.values}, {"targets", sorted.values}, {"order", sorted.positions}},
                     {{"size", size}}},
                    R"(if (w + 1 < items && targets[w + 1] == targets[w]) continue;
                       if (targets[w] >= 0 && targets[w] < size) result[targets[w]] = values[order[w]];)");
  };
  if (script.schedule.is_serial()) return by_sorting();
  const Size is_dense = (size < most_elements_per_value * count) * (count < std::int64_t{1} << 32);
  script.when(1 - is_dense, by_sorting);
  script.when(is_dense, [&] {
    const Arguments arguments{{{"result", script.result()}, {"claims", script.scratch(DType::uint32, size)}},
                              {{"values", update.values}, {"targets", update.positions}},
                              {{"size", size}}};
    for (const std::string_view step : {"ATOMIC_SET(claims[at], 0U);", "ATOMIC_MAX(claims[at], (u32)w);",
                                        "if (claims[at] == (u32)w) result[at] = values[w];"})
      script.for_each(count, arguments,
                      fmt::format("const i64 at = targets[w];\nif (at < 0 || at >= size) continue;\n{}", step));
  });
}

}  // namespace weft::gpu
