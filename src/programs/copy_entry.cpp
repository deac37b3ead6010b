#include "programs/entries.hpp"

namespace weft::programs {

Entry copy_entry() {
  return {"copy",
          "The same array, in another format",
          {{.name = "input", .help = "any array", .use = Use::copied}},
          {{"output", "the same"}},
          {},
          [](Inputs inputs, const Context&) { return Outputs{inputs[0]}; }};
}

}  // namespace weft::programs
