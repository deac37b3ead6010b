// What an array's elements stand for. It travels with the array through the nodes of a graph, to the file's writer.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "weft/array.hpp"

namespace weft::catalog {

/// Where the points of a volume lie in space.
struct Grid {
  Array placement;          // float64 [4]: the origin and the spacing. NaN where it is not known.
  Shape shape;              // Of the volume that it was made for.
  std::string quantity;     // What the values are, with their units.
  bool is_derived = false;  // Whether they have been computed on since, by a node whose units are unknown.
};

struct Labels {
  /// The program's inputs that it was computed from. An axis of theirs, such as m/z, is its own if it has their length.
  std::set<std::size_t> sources{};
  /// Whether it is its one source, unchanged.
  bool is_copy = false;
  /// It is a list of peaks, [M, 3], whose positions count the points of this signal.
  std::optional<Array> peaks_of{};
  std::optional<Grid> grid{};
};

struct Labelled : Array {
  Labelled(const Array& elements, Labels given = {}) : Array(elements), labels(std::move(given)) {}

  Labels labels;
};

/// For other values of the same quantity at the same points, as a filter gives.
Labels filtered(const Labelled& input);
/// For any values that are computed from the inputs. Inputs on different grids give one on no known grid.
Labels derived(std::span<const Labelled> inputs);

/// The grid's placement, or NaN if the array turns out to have another shape.
Array placement_of(const Array& array, const Grid& grid);

}  // namespace weft::catalog
