#include "frontends/graph/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <ranges>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "frontends/graph/kernel_reader.hpp"

namespace weft::graph {
namespace {

constexpr std::size_t max_keys = 20'000;

std::string setting_text(const Place& place) {
  if (place.json().is_string()) return place.text();
  if (place.json().is_number() || place.json().is_boolean()) return place.json().dump();
  std::vector<std::string> fields;
  for (const Place& item : place.items()) fields.push_back(setting_text(item));
  return fmt::format("{}", fmt::join(fields, ","));
}

class Reader {
 public:
  explicit Reader(Graph& graph) : graph_(graph) {}

  /// Returns the document in its normalised form.
  Json read(const Place& top) {
    if (top.has("weft") && top["weft"].whole(1) != format_version)
      top["weft"].fault("it has format version {}, and this Weft reads version {}", top["weft"].whole(),
                        format_version);
    for (const auto& [name, kernel] : top.members("kernels")) graph_.kernels[name] = read_kernel(kernel);
    const std::vector<Place> nodes = top["nodes"].items();
    if (nodes.empty() || nodes.size() > max_nodes)
      top["nodes"].fault("a graph has from 1 to {} nodes, not {}", max_nodes, nodes.size());
    Json document = top.json();
    document["weft"] = format_version;
    for (std::size_t k = 0; k < nodes.size(); ++k) document["nodes"][k] = read_node(nodes[k], top);
    for (const Place& arrow : top.has("arrows") ? top["arrows"].items() : std::vector<Place>()) read_arrow(arrow);
    put_in_order(top["nodes"]);
    if (graph_.size > max_nodes) top["nodes"].fault("with those in its groups, it has over {} nodes", max_nodes);
    return document;
  }

 private:
  // A group is read only if a node uses it, and "group" counts only alone: any key was once allowed.
  void read_content(const Place& fields, const Place& top, Node& node) {
    const auto kinds =
        std::ranges::count(std::array{fields.has("kernel"), fields.has("use"), fields.has("program")}, true);
    if (kinds != 1 && (kinds > 1 || !fields.has("group")))
      fields.fault(R"(a node has exactly one of "kernel", "use", "program" and "group")");
    if (fields.has("kernel")) {
      std::tie(node.kind, node.content) = std::pair(Node::Kind::kernel, fields["kernel"].text());
      const auto names = std::views::keys(graph_.kernels);
      if (!graph_.kernels.contains(node.content))
        fields["kernel"].fault("{}", unknown_name("kernel", node.content, std::vector(names.begin(), names.end())));
    } else if (fields.has("use")) {
      std::tie(node.kind, node.content) = std::pair(Node::Kind::standard, fields["use"].text());
    } else if (fields.has("program")) {
      std::tie(node.kind, node.content) = std::pair(Node::Kind::saved, fields["program"].json().dump());
    } else {
      std::tie(node.kind, node.content) = std::pair(Node::Kind::group, fields["group"].text());
      if (!graph_.groups.contains(node.content)) graph_.groups[node.content] = read_group(fields["group"], top);
    }
    graph_.size += node.kind == Node::Kind::group ? graph_.groups[node.content]->size : 1;
  }

  static std::shared_ptr<const Graph> read_group(const Place& name, const Place& top) {
    std::vector<std::string> names;
    for (const auto& [each, place] : top.members("groups")) {
      names.push_back(each);
      if (each != name.text()) continue;
      const auto group = std::make_shared<Graph>();
      Reader reader(*group);
      reader.read(place);
      for (const Place& end : place.has("outputs") ? place["outputs"].items() : std::vector<Place>())
        group->shared.push_back(reader.read_end(end));
      return group;
    }
    name.fault("{}", unknown_name("group", name.text(), names));
  }

  Json read_node(const Place& place, const Place& top) {
    const bool is_pair = place.json().is_array();
    if (is_pair && place.json().size() != 2) place.fault("a node is [id, {{...}}]");
    const Place fields = is_pair ? place.items()[1] : place;
    Node node{.id = (is_pair ? place.items()[0] : place["id"]).whole(), .path = fields.path()};
    located({.node = node.id}, [&] { read_content(fields, top, node); });
    for (const auto& [name, value] : fields.members("set")) node.settings.push_back(name + "=" + setting_text(value));
    Json kept = fields.json();
    if (!is_pair) kept.erase("id");
    const std::int64_t id = node.id;
    if (!nodes_.emplace(id, std::move(node)).second) place.fault("two nodes have the id {}", id);
    return Json::array({id, std::move(kept)});
  }

  End read_end(const Place& place) const {
    const std::vector<Place> parts = place.items();
    if (parts.size() != 2) place.fault("an arrow's end is [node, \"point\"]");
    if (!nodes_.contains(parts[0].whole())) parts[0].fault("there is no node {}", parts[0].whole());
    return {parts[0].whole(), parts[1].text()};
  }

  void read_arrow(const Place& place) {
    const Arrow& arrow =
        graph_.arrows.emplace_back(Arrow{read_end(place["output"]), read_end(place["input"]), place.path()});
    if (!taken_.insert(arrow.to).second) place.fault("the input {} has an arrow already", arrow.to.name());
  }

  void put_in_order(const Place& place) {
    std::map<std::int64_t, std::multiset<std::int64_t>> waits_for;
    std::multimap<std::int64_t, std::int64_t> feeds;
    for (const Arrow& arrow : graph_.arrows) {
      waits_for[arrow.to.node].insert(arrow.from.node);
      feeds.emplace(arrow.from.node, arrow.to.node);
    }
    for (const auto& [id, node] : nodes_) {
      if (!waits_for.contains(id)) graph_.nodes.push_back(node);
    }
    for (std::size_t done = 0; done < graph_.nodes.size(); ++done) {
      for (auto [arrow, end] = feeds.equal_range(graph_.nodes[done].id); arrow != end; ++arrow) {
        std::multiset<std::int64_t>& sources = waits_for.at(arrow->second);
        sources.erase(sources.find(arrow->first));
        if (!sources.empty()) continue;
        waits_for.erase(arrow->second);
        graph_.nodes.push_back(nodes_.at(arrow->second));
      }
    }
    if (waits_for.empty()) return;
    // The remaining nodes all wait on each other, so following their inputs must lead into a cycle.
    std::vector<std::int64_t> path{waits_for.begin()->first};
    for (std::set<std::int64_t> seen; seen.insert(path.back()).second;)
      path.push_back(*waits_for.at(path.back()).begin());
    path.erase(path.begin(), std::ranges::find(path, path.back()));
    std::ranges::reverse(path);
    place.fault("the arrows make a cycle: {}", fmt::join(path, " -> "));
  }

  Graph& graph_;
  std::map<std::int64_t, Node> nodes_;
  std::set<End> taken_;
};

// A first pass checks limits and duplicate keys: ordered_json fills in quadratic time, and silently drops duplicates.
Json parse_json(std::string_view text) {
  struct Limits : nlohmann::json_sax<Json> {
    std::vector<std::set<std::string>> open;

    bool enter() {
      if (open.size() == max_nesting) refuse("it is nested more than {} deep", max_nesting);
      return open.emplace_back(), true;
    }
    bool key(std::string& name) override {
      if (!open.back().insert(name).second) refuse("an object has the key \"{}\" twice", name.substr(0, 40));
      if (open.back().size() > max_keys) refuse("an object has more than {} keys", max_keys);
      return true;
    }
    bool start_object(std::size_t /*size*/) override { return enter(); }
    bool start_array(std::size_t /*size*/) override { return enter(); }
    bool end_object() override { return open.pop_back(), true; }
    bool end_array() override { return open.pop_back(), true; }
    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(std::int64_t /*value*/) override { return true; }
    bool number_unsigned(std::uint64_t /*value*/) override { return true; }
    bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
    bool string(std::string& /*value*/) override { return true; }
    bool binary(Json::binary_t& /*value*/) override { return true; }
    bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) override {
      const std::string_view words = error.what();
      refuse("it is not JSON: {}", words.substr(words.find("] ") + 2, 300));
    }
  } limits;
  Json::sax_parse(text, &limits);
  return Json::parse(text);
}

std::string quoted_for_dot(std::string_view text) { return Json(text).dump(); }

}  // namespace

std::string Node::label() const {
  return fmt::format("node {} ({})", id, kind == Kind::saved ? "a saved program" : content);
}

Graph parse_graph(std::string_view text, std::string source) {
  Graph graph{std::move(source)};
  located({graph.source}, [&] {
    if (text.size() > max_file_bytes) refuse("it is over the limit of {}", format_bytes(max_file_bytes));
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) refuse("it is UTF-16; save it as UTF-8");
    Json json = parse_json(text);
    if (json.is_object() && json.contains("format") && json["format"] == "weft-program")
      json = {{"nodes", Json::array({Json::array({0, Json{{"program", std::move(json)}}})})}};
    graph.document = Reader(graph).read({json, ""}).dump(2) + "\n";
  });
  return graph;
}

Graph read_graph(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (text.size() <= max_file_bytes && file.read(piece.data(), piece.size()).gcount() > 0)
    text.append(piece.data(), file.gcount());
  if (!file.eof() && text.size() <= max_file_bytes) refuse("cannot read {}: {}", path.string(), describe_errno(errno));
  return parse_graph(text, path.string());
}

std::string print_dot(const Graph& graph) {
  std::string text = "digraph weft {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n";
  for (const Node& node : graph.nodes) text += fmt::format("  {} [label={}];\n", node.id, quoted_for_dot(node.label()));
  for (const Arrow& arrow : graph.arrows)
    text += fmt::format("  {} -> {} [label={}];\n", arrow.from.node, arrow.to.node,
                        quoted_for_dot(arrow.from.point + " to " + arrow.to.point));
  return text + "}\n";
}

}  // namespace weft::graph
