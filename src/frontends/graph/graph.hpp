// A graph file, which docs/graphs.md specifies.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/catalog/settings.hpp"
#include "frontends/opencl_c/kernel.hpp"

namespace weft::graph {

/// Raise this with any change to the form, and keep reading the earlier ones.
constexpr int format_version = 1;

constexpr std::size_t max_file_bytes = 32 << 20;
constexpr int max_nesting = 32;
constexpr std::size_t max_nodes = 10'000;
constexpr std::size_t max_points = 64;

struct Node {
  enum class Kind : std::uint8_t { kernel, standard, saved, group };

  std::int64_t id;
  Kind kind;
  std::string content;                // The name of a kernel, a standard program or a group; or a saved program.
  std::vector<std::string> settings;  // Each is NAME=VALUE.
  std::string path;                   // In the JSON, for messages.

  /// "node 3 (scale)".
  std::string label() const;
};

struct End {
  std::int64_t node;
  std::string point;

  auto operator<=>(const End&) const = default;
  /// "3.x".
  std::string name() const { return std::to_string(node) + "." + point; }
  /// From the name of a graph's port.
  static End of(const std::string& port) { return {std::stoll(port), port.substr(port.find('.') + 1)}; }
};

struct Arrow {
  End from;
  End to;
  std::string path;
};

struct Kernel : opencl_c::Kernel {
  std::vector<catalog::Parameter> parameters{};  // One for each point of that role.
};

/// Its arrows join nodes that exist, with no cycle and no input taken twice. Whether the points exist is left to
/// `as_entry`.
struct Graph {
  std::string source;  // For messages. A group has none.
  std::map<std::string, Kernel> kernels;
  std::map<std::string, std::shared_ptr<const Graph>> groups;  // Those that its nodes use.
  std::vector<Node> nodes;                                     // In topological order.
  std::vector<Arrow> arrows;
  std::vector<End> shared;  // Of a group: points that are its outputs though they feed its own nodes.
  std::size_t size = 0;     // Its nodes, with those in its groups.
  std::string document;     // The whole file, with each node as [id, {...}], and with the version.
};

/// A saved program by itself is a graph of one node. Throws InputError, which names the JSON path.
Graph parse_graph(std::string_view text, std::string source);
Graph read_graph(const std::filesystem::path& path);

/// The nodes and the arrows, for Graphviz.
std::string print_dot(const Graph& graph);

}  // namespace weft::graph
