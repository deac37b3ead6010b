#include "frontends/catalog/labels.hpp"

#include <cmath>

#include "weft/elementwise.hpp"
#include "weft/reduce.hpp"

namespace weft::catalog {

Labels filtered(const Labelled& input) {
  if (input.labels.listing) return {};
  return {.sources = input.labels.sources,
          .grid = input.labels.grid,
          .is_spectrum = input.labels.is_spectrum,
          .is_transformed = input.labels.is_transformed};
}

Labels derived(std::span<const Labelled> inputs) {
  Labels all;
  for (const Labelled& input : inputs) {
    Labels own = filtered(input);
    all.sources.merge(own.sources);
    all.is_spectrum = all.is_spectrum || own.is_spectrum;
    all.is_transformed = all.is_transformed || own.is_transformed;
    if (all.grid && own.grid) {
      all.grid->placement = where(weft::all(all.grid->placement == own.grid->placement), all.grid->placement, NAN);
      if (all.grid->quantity != own.grid->quantity) all.grid->quantity = "maps in different units";
      if (all.grid->conditions != own.grid->conditions) all.grid->conditions.clear();
    }
    if (!all.grid) all.grid = own.grid;
  }
  if (all.grid) all.grid->is_derived = true;
  return all;
}

Array placement_of(const Array& array, const Grid& grid) {
  Array is_alike = array.shape().size() == grid.shape.size();
  for (std::size_t axis = 0; axis < std::min(array.shape().size(), grid.shape.size()); ++axis)
    is_alike = is_alike && Array(array.shape()[axis]) == Array(grid.shape[axis]);
  return where(is_alike, grid.placement, NAN);
}

}  // namespace weft::catalog
