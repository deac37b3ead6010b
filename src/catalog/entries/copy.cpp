#include "catalog/entries/entries.hpp"
#include "weft/weft.hpp"

namespace weft::catalog {
namespace {

Instance instantiate(std::span<const Given> inputs, const Settings& /*settings*/) {
  Shape shape;
  while (shape.size() < inputs[0].extents.size()) shape.emplace_back(fmt::format("n{}", shape.size()));
  const Array elements = input("input", inputs[0].type, shape);
  return {Program({elements}, {{"output", elements}})};
}

}  // namespace

Entry copy_entry() {
  return {"copy",
          "The same array, in another format",
          {{"input", "any array", {DType::float32, {1024}}}},
          {{"output", "the same"}},
          {},
          true,
          instantiate};
}

}  // namespace weft::catalog
