// The loops of version 1 of the stored form, which were markers in a flat list of definitions.
#pragma once

#include <map>

#include "ir/program.hpp"

namespace weft::ir::version_1 {

/// Defines an array that starts as `initial`, and that one loop changes.
struct Carry {
  ArrayId initial;
};
/// Starts a loop.
struct Repeat {
  Expr count;
};
/// Adds rows to a Carry that started with none. Its first extent is a variable, which grows with it.
struct Append {
  ArrayId onto;
  ArrayId rows;
};
/// Ends a loop, and gives each Carry its next value.
struct Again {
  std::vector<ArrayId> carried;
  std::vector<ArrayId> next;
  Expr stop;
};

using Marker = std::variant<Carry, Repeat, Append, Again>;

/// The program with each Repeat and its Again made a Loop. Each marker stands in for the definition at its place.
/// The result has yet to be validated. Throws InputError where the markers do not form loops.
Program with_regions(const Program& flat, const std::map<std::size_t, Marker>& markers);

}  // namespace weft::ir::version_1
