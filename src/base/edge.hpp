// The edge rules' names.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "weft/edge.hpp"

namespace weft {

/// In the order of Edge.
constexpr std::array<std::string_view, 4> edge_names{"clamp", "wrap", "mirror", "zero"};

constexpr std::string_view name_of(Edge edge) { return edge_names.at(static_cast<std::size_t>(edge)); }

constexpr std::optional<Edge> parse_edge(std::string_view name) {
  const auto* found = std::ranges::find(edge_names, name);
  if (found == edge_names.end()) return std::nullopt;
  return static_cast<Edge>(found - edge_names.begin());
}

}  // namespace weft
