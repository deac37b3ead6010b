#include "frontends/graph/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::graph {
namespace {

using Json = nlohmann::ordered_json;
using opencl_c::Point;

constexpr std::size_t max_keys = 20'000;

// A JSON value, and its path for messages.
class Place {
 public:
  Place(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  const Json& json() const { return json_; }
  const std::string& path() const { return path_; }

  template <class... Args>
  [[noreturn]] void fault(fmt::format_string<Args...> message, Args&&... args) const {
    refuse("{}: {}", path_.empty() ? "the top" : path_, fmt::format(message, std::forward<Args>(args)...));
  }

  bool has(const char* key) const { return object().contains(key) && !json_[key].is_null(); }
  Place operator[](const char* key) const {
    if (!has(key)) fault("it needs the key \"{}\"", key);
    return {json_[key], path_ + "/" + key};
  }

  /// The members of the object at the key, or none if the key is absent.
  std::vector<std::pair<std::string, Place>> members(const char* key) const {
    std::vector<std::pair<std::string, Place>> all;
    if (!has(key)) return all;
    for (const auto& [name, value] : (*this)[key].object().get_ref<const Json::object_t&>())
      all.emplace_back(name, Place(value, fmt::format("{}/{}/{}", path_, key, name)));
    return all;
  }
  std::vector<Place> items() const {
    expect(json_.is_array(), "a list");
    std::vector<Place> all;
    for (const Json& item : json_) all.emplace_back(item, fmt::format("{}/{}", path_, all.size()));
    return all;
  }

  std::string text() const { return expect(json_.is_string(), "a string").get<std::string>(); }
  std::int64_t whole(std::int64_t least = 0) const {
    constexpr double limit = 0x1p53;
    const bool fits =
        json_.is_number_integer() && json_.get<double>() >= static_cast<double>(least) && json_.get<double>() < limit;
    return expect(fits, fmt::format("a whole number of {} or more", least)).get<std::int64_t>();
  }

 private:
  const Json& object() const { return expect(json_.is_object(), "an object"); }
  const Json& expect(bool holds, std::string_view what) const {
    if (!holds)
      fault(
          "it must be {}, not {}", what,
          json_.is_structured() ? fmt::format("this {}", json_.type_name()) : json_.dump(-1, ' ', true).substr(0, 40));
    return json_;
  }

  const Json& json_;
  std::string path_;
};

Point read_point(const std::string& name, const Place& place, bool is_constant) {
  constexpr std::string_view letters = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (name.empty() || name.find_first_not_of(letters) != std::string::npos || letters.find(name[0]) < 10)
    place.fault("a point's name is a variable in the body, so it must be letters, digits and '_', with no digit first");
  const auto type = opencl_c::parse_type(place["data"].text());
  if (!type)
    place["data"].fault(
        "'{}' is not one of char, uchar, short, ushort, int, uint, long, ulong, float and double, alone or with a "
        "width of 2, 4, 8 or 16",
        place["data"].text());
  if (is_constant) return {name, Point::Role::constant, type->first, type->second};
  const std::string direction = place["type"].text();
  if (direction != "InputPoint" && direction != "OutputPoint")
    place["type"].fault("it must be InputPoint or OutputPoint, not '{}'", direction);
  return {name, direction == "InputPoint" ? Point::Role::input : Point::Role::output, type->first, type->second};
}

opencl_c::Kernel read_kernel(const Place& place) {
  opencl_c::Kernel kernel{place["body"].text(), place.has("extra") ? place["extra"].text() : ""};
  if (place.has("workitems")) kernel.work_items = place["workitems"].whole();
  if (place.has("groupsize")) kernel.group_size = place["groupsize"].whole(1);
  for (const auto& [name, point] : place.members("io")) kernel.points.push_back(read_point(name, point, false));
  for (const auto& [name, point] : place.members("const")) kernel.points.push_back(read_point(name, point, true));
  std::ranges::stable_sort(kernel.points, {}, &Point::name);
  const auto count = [&](Point::Role role) { return std::ranges::count(kernel.points, role, &Point::role); };
  if (kernel.points.size() > max_points)
    place.fault("it has {} points, over the limit of {}", kernel.points.size(), max_points);
  if (const auto twice = std::ranges::adjacent_find(kernel.points, {}, &Point::name); twice != kernel.points.end())
    place.fault("'{}' is both a point and a constant", twice->name);
  if (count(Point::Role::output) == 0) place.fault("it has no OutputPoint in \"io\"");
  if (count(Point::Role::input) == 0 && !kernel.work_items)
    place.fault("it needs an InputPoint or \"workitems\", to tell how many elements to make");
  return kernel;
}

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
    for (std::size_t k = 0; k < nodes.size(); ++k) document["nodes"][k] = read_node(nodes[k]);
    for (const Place& arrow : top.has("arrows") ? top["arrows"].items() : std::vector<Place>()) read_arrow(arrow);
    put_in_order(top["nodes"]);
    return document;
  }

 private:
  Json read_node(const Place& place) {
    const bool is_pair = place.json().is_array();
    if (is_pair && place.json().size() != 2) place.fault("a node is [id, {{...}}]");
    const Place fields = is_pair ? place.items()[1] : place;
    Node node{.id = (is_pair ? place.items()[0] : place["id"]).whole(), .path = fields.path()};
    if (std::ranges::count(std::array{fields.has("kernel"), fields.has("use"), fields.has("program")}, true) != 1)
      fields.fault(R"(a node has exactly one of "kernel", "use" and "program")");
    node.kind = fields.has("kernel") ? Node::Kind::kernel
                : fields.has("use")  ? Node::Kind::standard
                                     : Node::Kind::saved;
    node.content = node.kind == Node::Kind::saved ? fields["program"].json().dump()
                                                  : fields[fields.has("use") ? "use" : "kernel"].text();
    if (node.kind == Node::Kind::kernel && !graph_.kernels.contains(node.content)) {
      const auto names = std::views::keys(graph_.kernels);
      fields["kernel"].fault("{}", unknown_name("kernel", node.content, std::vector(names.begin(), names.end())));
    }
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
  try {
    if (text.size() > max_file_bytes) refuse("it is over the limit of {}", format_bytes(max_file_bytes));
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) refuse("it is UTF-16; save it as UTF-8");
    Json json = parse_json(text);
    if (json.is_object() && json.contains("format") && json["format"] == "weft-program")
      json = {{"nodes", Json::array({Json::array({0, Json{{"program", std::move(json)}}})})}};
    graph.document = Reader(graph).read({json, ""}).dump(2) + "\n";
  } catch (const InputError& error) {
    refuse("{}: {}", graph.source, error.what());
  }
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
