// Metadata on what an array's elements mean. It follows the array through a graph's nodes to the writer of the file.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "weft/array.hpp"

namespace weft::catalog {

/// Where the points of a volume lie in space.
struct Grid {
  Array placement;           // float64 [4]: the origin and the spacing. NaN where it is not known.
  Shape shape;               // Of the volume that it was made for.
  std::string quantity;      // What the values are, with their units.
  std::string conditions{};  // Under which they were computed.
  bool is_derived = false;   // Whether a node has since changed the values, so that their units are unknown.
};

/// How a program describes an output that lists some points of a signal, such as its peaks. The output has a row for
/// each point: its index in the signal, and then the values that `columns` names.
template <class Signal>
struct Listing {
  Signal signal;
  std::string noun;  // What the points are, in the plural.
  std::vector<std::string> columns;
  bool has_masses = false;  // Whether a row begins with a place on the axis, and not with an index.
};

struct Labels {
  /// The program inputs that the array was computed from. It inherits their axis, such as m/z, if the lengths match.
  std::set<std::size_t> sources{};
  /// Whether the array is an unchanged copy of its only source.
  bool is_copy = false;
  std::optional<Listing<Array>> listing{};
  std::optional<Grid> grid{};
  bool is_spectrum = false;     // Whether it comes from a mass spectrum's intensities.
  bool is_transformed = false;  // Whether it lies along the frequencies of its sources' axis.
};

struct Labelled : Array {
  Labelled(const Array& elements, Labels given = {}) : Array(elements), labels(std::move(given)) {}

  Labels labels;
};

/// The labels of a filter's output: new values of the same quantity at the same points.
Labels filtered(const Labelled& input);
/// The labels of any other result computed from the inputs. If their grids differ, its placement is unknown.
Labels derived(std::span<const Labelled> inputs);

/// The grid's placement, or NaN if the array turns out to have another shape.
Array placement_of(const Array& array, const Grid& grid);

}  // namespace weft::catalog
