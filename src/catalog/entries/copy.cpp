#include "catalog/entries/entries.hpp"

namespace weft::catalog {

Entry copy_entry() {
  return {"copy",
          "The same array, in another format",
          Role::copy,
          {{"input", "any array"}},
          {{"output", "the same"}},
          {},
          [](Inputs inputs, const Context&) { return std::vector{inputs[0]}; }};
}

}  // namespace weft::catalog
