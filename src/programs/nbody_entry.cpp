#include "programs/entries.hpp"

namespace weft::programs {
namespace {

Outputs build_nbody(Inputs inputs, const Context& context) {
  return {library::nbody(inputs[0], Extent(context.whole("steps")), context.real("dt"), context.real("softening"))};
}

}  // namespace

Entry nbody_entry() {
  return {"nbody",
          "Bodies moving under their own gravity",
          {{"bodies", "[N, 7]: x, y, z, vx, vy, vz and mass", {{"N", 7}}}},
          {{"moved", "[N, 7]"}},
          {{"steps", Numbers{.whole = true, .least = 0, .most = 1e15}, "1", "the number of steps"},
           {"dt", Numbers{}, "0.001", "the length of a step"},
           {"softening", Numbers{.least = 0}, "0.01", "the distance below which the pull is smoothed"}},
          build_nbody};
}

}  // namespace weft::programs
