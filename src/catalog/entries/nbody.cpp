#include "catalog/entries/entries.hpp"
#include "weft/weft.hpp"

namespace weft::catalog {
namespace {

Instance instantiate(std::span<const Given> inputs, const Settings& settings) {
  if (inputs[0].extents.size() != 2 || inputs[0].extents[1] != 7)
    refuse_shape(inputs[0], "bodies", "[N, 7]: x, y, z, vx, vy, vz and mass");
  Parameters set;
  const Array bodies = input("bodies", inputs[0].type, {"count", 7});
  const Extent steps(set("steps", static_cast<std::int64_t>(settings.number("steps"))));
  const Array moved =
      library::nbody(bodies, steps, set("dt", settings.number("dt")), set("softening", settings.number("softening")));
  return {Program({bodies}, {{"moved", moved}}), set.values};
}

}  // namespace

Entry nbody_entry() {
  return {"nbody",
          "Bodies moving under their own gravity",
          {{"bodies", "[N, 7]: x, y, z, vx, vy, vz and mass", {DType::float32, {1024, 7}}}},
          {{"moved", "[N, 7]"}},
          {{"steps", Numbers{.whole = true, .least = 0, .most = 1e15}, "1", "the number of steps"},
           {"dt", Numbers{}, "0.001", "the length of a step"},
           {"softening", Numbers{.least = 0}, "0.01", "the distance below which the pull is smoothed"}},
          false,
          instantiate};
}

}  // namespace weft::catalog
