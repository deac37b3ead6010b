#include "ir/serialise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "base/memory.hpp"
#include "ir/edges.hpp"
#include "ir/factorisation.hpp"
#include "ir/traverse.hpp"
#include "ir/validate.hpp"
#include "ir/version_1.hpp"

namespace weft::ir {
namespace {

using Json = nlohmann::json;

constexpr std::string_view format_name = "weft-program";
constexpr std::array<std::string_view, 3> variable_kinds{"parameter", "extent", "computed"};
constexpr int max_nesting = 16;

// Values are bit patterns in hexadecimal, since JSON has no NaN and its readers round 64-bit integers.
std::string to_hex(Bits value) { return fmt::format("{:x}", value); }

Bits from_hex(const Json& json) {
  const auto& text = json.get_ref<const std::string&>();
  Bits value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  if (error != std::errc{} || end != text.data() + text.size()) refuse("'{}' is not a hexadecimal value", text);
  return value;
}

class Writer {
 public:
  Writer(const Program& program, Locations locations) : program_(program), locations_(locations) {}

  Json write() {
    Json json{{"format", format_name}, {"version", format_version}};
    json["variables"] = json["definitions"] = json["outputs"] = Json::array();
    for (const Variable& variable : program_.variables) {
      json["variables"].push_back({{"kind", variable_kinds.at(slot(variable.kind))},
                                   {"name", variable.name},
                                   {"type", name_of(variable.type)},
                                   {"default", to_hex(variable.default_value)}});
    }
    for (const Definition& definition : program_.definitions) json["definitions"].push_back(write(definition));
    for (const Output& output : program_.outputs) {
      json["outputs"].push_back({{"name", output.name}, {"array", slot(output.array)}, {"complex", output.is_complex}});
    }
    json["nodes"] = std::move(nodes_);
    return json;
  }

 private:
  std::vector<std::size_t> write(std::span<const Expr> roots) {
    for (const Expr expr : post_order(program_.graph, roots)) {
      if (numbers_.emplace(expr, nodes_.size()).second) nodes_.push_back(write(program_.graph[expr]));
    }
    return numbers_of(roots);
  }

  std::size_t write(Expr root) { return write({&root, 1})[0]; }

  std::vector<std::size_t> numbers_of(std::span<const Expr> written) const {
    std::vector<std::size_t> numbers(written.size());
    std::ranges::transform(written, numbers.begin(), [&](Expr expr) { return numbers_.at(expr); });
    return numbers;
  }

  Json write(const Node& node) const {
    Json json{{"op", info(node.op).name}, {"type", name_of(node.type)}, {"of", numbers_of(node.operands)}};
    if (node.op == Op::constant) json["value"] = to_hex(node.payload);
    if (node.op == Op::variable || node.op == Op::index || node.op == Op::carried || node.op == Op::result) {
      json["which"] = node.payload;
    }
    if (node.op == Op::load) {
      json["array"] = slot(node.array());
      json["edges"] = Json::array();
      for (std::size_t axis = 0; axis < node.operands.size(); ++axis) {
        const std::optional<Edge> rule = node.edges().at(axis);
        json["edges"].push_back(rule ? Json(name_of(*rule)) : Json());
      }
    }
    return json;
  }

  Json write(const Definition& definition) {
    Json json = std::visit([&](const auto& operation) { return fields(operation); }, definition.operation);
    if (locations_ == Locations::kept) json["location"] = definition.location;
    json["results"] = Json::array();
    for (const ArrayId result : definition.results)
      json["results"].push_back({{"type", name_of(program_[result].type)}, {"shape", write(program_[result].shape)}});
    return json;
  }

  static Json fields(const Input& input) {
    return {{"kind", "input"}, {"name", input.name}, {"complex", input.is_complex}};
  }
  static Json fields(const Constant& constant) {
    const Buffer& buffer = constant.elements;
    Json elements = Json::array();
    for (std::int64_t k = 0; k < buffer.size(); ++k) {
      elements.push_back(to_hex(read_element(buffer.dtype(), buffer.data(), k)));
    }
    return {{"kind", "constant"}, {"elements", std::move(elements)}};
  }
  Json fields(const Map& map) { return {{"kind", "map"}, {"values", write(map.values)}}; }
  static Json fields(const Reduce& reduce) {
    return {{"kind", "reduce"},
            {"reduction", name_of(reduce.kind)},
            {"source", slot(reduce.source)},
            {"first_axis", reduce.first_axis},
            {"end_axis", reduce.end_axis},
            {"keeps_order", reduce.keeps_order}};
  }
  Json fields(const NthElement& nth) {
    return {{"kind", "select"}, {"source", slot(nth.source)}, {"rank", write(nth.rank)}};
  }
  Json fields(const Scan& scan) {
    return {{"kind", "scan"},    {"reduction", name_of(scan.kind)}, {"source", scan.source},
            {"axis", scan.axis}, {"segment", write(scan.segment)},  {"backwards", scan.backwards}};
  }
  static Json fields(const Sort& sort) {
    return {{"kind", "sort"}, {"source", sort.source}, {"gives_positions", sort.gives_positions}};
  }
  static Json fields(const Scatter& scatter) {
    return {{"kind", "scatter"},
            {"reduction", name_of(scatter.kind)},
            {"base", scatter.base},
            {"positions", scatter.positions},
            {"values", scatter.values}};
  }
  static Json fields(const Compact& compact) { return {{"kind", "compact"}, {"mask", compact.mask}}; }
  static Json fields(const Segmented& segmented) {
    return {{"kind", "segmented"},
            {"action", name_of(segmented.action)},
            {"reduction", name_of(segmented.kind)},
            {"source", segmented.source},
            {"offsets", segmented.offsets}};
  }
  static Json fields(const Fourier& fourier) {
    return {{"kind", "fourier"}, {"source", fourier.source}, {"inverse", fourier.inverse}};
  }
  static Json fields(const Contract& contract) {
    return {{"kind", "contract"},
            {"left", contract.operands[0]},
            {"right", contract.operands[1]},
            {"labels", contract.labels}};
  }
  static Json fields(const Factorise& factorise) {
    return {{"kind", "factorise"}, {"factorisation", name_of(factorise.kind)}, {"source", factorise.source}};
  }
  Json fields(const Native& native) {
    return {{"kind", "opencl"},
            {"source", native.source},
            {"entry", native.entry},
            {"reason", native.reason},
            {"arrays", native.arrays},
            {"range", write(native.range)},
            {"counts", write(native.counts)},
            {"group_size", native.group_size}};
  }
  Json fields(const Update& update) {
    return {{"kind", "update"},
            {"base", update.base},
            {"values", update.values},
            {"start", write(update.start)},
            {"step", update.step}};
  }
  static Json fields(const UpdateAt& update) {
    return {{"kind", "update_at"}, {"base", update.base}, {"positions", update.positions}, {"values", update.values}};
  }
  static Json fields(const Region& region) {
    return {{"definitions", region.definitions.size()}, {"yields", region.yields}};
  }
  static Json fields(const Carried& /*carried*/) { return {{"kind", "carried"}}; }
  Json fields(const Loop& loop) {
    return {{"kind", "loop"},          {"count", write(loop.count)}, {"index", loop.index},
            {"initial", loop.initial}, {"body", fields(loop.body)},  {"stop", write(loop.stop)}};
  }
  Json fields(const Branch& branch) {
    return {{"kind", "branch"},
            {"condition", write(branch.condition)},
            {"then", fields(branch.arms[0])},
            {"else", fields(branch.arms[1])}};
  }
  Json fields(const Let& let) {
    return {{"kind", "let"}, {"variable", slot(let.variable)}, {"value", write(let.value)}};
  }
  Json fields(const Check& check) {
    return {{"kind", name_of(check.severity)},
            {"condition", write(check.condition)},
            {"message", check.message},
            {"details", write(check.details)}};
  }

  const Program& program_;
  Locations locations_;
  Json nodes_ = Json::array();
  std::unordered_map<Expr, std::size_t> numbers_;
};

template <class Parse>
auto named(const Json& json, std::string_view what, Parse parse) {
  const auto& name = json.get_ref<const std::string&>();
  const auto value = parse(name);
  if (!value) refuse("there is no {} '{}'", what, name);
  return *value;
}

std::uint32_t small_whole(const Json& json) {
  if (!json.is_number_unsigned() || json.get<std::uint64_t>() >> 31 != 0)
    refuse("{} is not a small whole number", json.dump());
  return json.get<std::uint32_t>();
}

const Json::array_t& list(const Json& json, const char* key) { return json.at(key).get_ref<const Json::array_t&>(); }

std::vector<ArrayId> arrays(const Json& json, const char* key) {
  std::vector<ArrayId> all;
  for (const Json& each : list(json, key)) all.push_back(ArrayId{small_whole(each)});
  return all;
}

std::optional<Variable::Kind> parse_variable_kind(std::string_view name) {
  const auto* found = std::ranges::find(variable_kinds, name);
  if (found == variable_kinds.end()) return std::nullopt;
  return static_cast<Variable::Kind>(found - variable_kinds.begin());
}

std::optional<DType> parse_real_type(std::string_view name) {
  const std::optional<DType> type = parse_dtype(name);
  return type && is_complex(*type) ? std::nullopt : type;
}

class Reader {
 public:
  Program read(const Json& json) {
    if (!json.is_object() || json.value("format", "") != format_name) refuse("it is not a saved Weft program");
    version_ = small_whole(json.at("version"));
    if (version_ < 1 || version_ > format_version)
      refuse("it has format version {}, and this Weft reads versions 1 to {}", version_, format_version);
    for (const Json& variable : list(json, "variables")) {
      const DType type = named(variable.at("type"), "type", parse_real_type);
      program_.declare({named(variable.at("kind"), "kind of variable", parse_variable_kind), variable.at("name"), type,
                        convert(from_hex(variable.at("default")), type, type)});
    }
    for (const Json& node : list(json, "nodes")) nodes_.push_back(read_node(node));
    for (const Json& definition : list(json, "definitions")) {
      const std::vector<ArrayType> results = read_results(definition);
      program_.define_with(read_operation(definition, results), results);
      program_.definitions.back().location = definition.value("location", "");
    }
    for (const Json& output : list(json, "outputs")) {
      program_.outputs.push_back(
          {output.at("name"), ArrayId{small_whole(output.at("array"))}, output.value("complex", false)});
    }
    if (!markers_.empty()) program_ = version_1::with_regions(program_, markers_);
    if (const auto fault = find_fault(program_)) refuse("{}", *fault);
    return std::move(program_);
  }

 private:
  Expr expr(const Json& json) const {
    const std::size_t which = small_whole(json);
    if (which >= nodes_.size()) refuse("node {} is used before it is defined", which);
    return nodes_[which];
  }

  std::vector<Expr> exprs(const Json& json, const char* key) const {
    std::vector<Expr> all;
    for (const Json& each : list(json, key)) all.push_back(expr(each));
    return all;
  }

  Expr read_node(const Json& json) {
    Graph& graph = program_.graph;
    Node node{named(json.at("op"), "operation", parse_op), named(json.at("type"), "type", parse_real_type), 0,
              exprs(json, "of")};
    if (node.op == Op::constant) node.payload = from_hex(json.at("value"));
    if (!is_arithmetic(node.op) && json.contains("which")) node.payload = small_whole(json["which"]);
    if (const auto fault = find_fault(graph, node)) refuse("node {}: {}", nodes_.size(), *fault);
    if (node.op == Op::counter) return graph.counter(node.operands[0]);
    if (node.op != Op::load) return graph.remake(node, node.operands);
    EdgeRules rules;
    for (std::size_t axis = 0; axis < node.operands.size(); ++axis) {
      if (const Json& rule = json.at("edges").at(axis); !rule.is_null())
        rules.at(axis) = named(rule, "edge rule", parse_edge);
    }
    return graph.load(ArrayId{small_whole(json.at("array"))}, node.type, node.operands, rules);
  }

  std::vector<ArrayType> read_results(const Json& json) const {
    std::vector<ArrayType> results;
    for (const Json& each : list(json, version_ == 1 ? "types" : "results")) {
      results.push_back({named(version_ == 1 ? each : each.at("type"), "type", parse_real_type),
                         exprs(version_ == 1 ? json : each, "shape")});
    }
    return results;
  }

  // A region is stored as a count n: it consists of the last n definitions that are in no region yet.
  Region read_region(const Json& json) {
    const std::size_t count = small_whole(json.at("definitions"));
    if (count > program_.top_level.size()) refuse("a region has {} definitions, but fewer come before it", count);
    return program_.close_region(program_.top_level.size() - count, arrays(json, "yields"));
  }

  std::optional<version_1::Marker> read_marker(const std::string& kind, const Json& json) const {
    const auto array = [&](const char* key) { return ArrayId{small_whole(json.at(key))}; };
    if (kind == "carry") return version_1::Carry{array("initial")};
    if (kind == "repeat") return version_1::Repeat{expr(json.at("count"))};
    if (kind == "append") return version_1::Append{array("onto"), array("rows")};
    if (kind == "again") return version_1::Again{arrays(json, "carried"), arrays(json, "next"), expr(json.at("stop"))};
    return std::nullopt;
  }

  Operation read_operation(const Json& json, const std::vector<ArrayType>& results) {
    const std::string kind = json.at("kind");
    if (kind == "input") return Input{json.at("name"), json.value("complex", false)};
    if (kind == "constant" && results.size() == 1)
      return read_constant(list(json, "elements"), results[0].type, results[0].shape);
    if (kind == "map") return Map{exprs(json, "values")};
    const auto array = [&](const char* key) { return ArrayId{small_whole(json.at(key))}; };
    const auto axis = [&](const char* key) { return static_cast<int>(small_whole(json.at(key))); };
    const auto reduction = [&] { return named(json.at("reduction"), "reduction", parse_reduction); };
    if (kind == "reduce")
      return Reduce{reduction(), array("source"), axis("first_axis"), axis("end_axis"),
                    json.value("keeps_order", false)};
    if (kind == "select") return NthElement{array("source"), expr(json.at("rank"))};
    if (kind == "scan")
      return Scan{reduction(), array("source"), axis("axis"), expr(json.at("segment")), json.at("backwards")};
    if (kind == "sort") return Sort{array("source"), json.at("gives_positions")};
    if (kind == "scatter") return Scatter{reduction(), array("base"), array("positions"), array("values")};
    if (kind == "compact") return Compact{array("mask")};
    if (kind == "segmented")
      return Segmented{named(json.at("action"), "action", parse_segmented_action), array("source"), array("offsets"),
                       reduction()};
    if (kind == "fourier") return Fourier{array("source"), json.at("inverse")};
    if (kind == "contract")
      return Contract{{array("left"), array("right")}, json.at("labels").get<decltype(Contract::labels)>()};
    if (kind == "factorise")
      return Factorise{named(json.at("factorisation"), "factorisation", parse_factorisation), array("source")};
    if (kind == "opencl") {
      return Native{json.at("source"),
                    json.at("entry"),
                    json.at("reason"),
                    arrays(json, "arrays"),
                    exprs(json, "range"),
                    exprs(json, "counts"),
                    small_whole(json.at("group_size"))};
    }
    if (kind == "update") return Update{array("base"), array("values"), exprs(json, "start"), json.at("step")};
    if (kind == "update_at") return UpdateAt{array("base"), array("positions"), array("values")};
    if (version_ == 1) {
      if (const auto marker = read_marker(kind, json))
        return markers_.emplace(program_.definitions.size(), *marker), Carried{};
    } else if (kind == "carried") {
      return Carried{};
    } else if (kind == "loop") {
      return Loop{expr(json.at("count")), VariableId{small_whole(json.at("index"))}, arrays(json, "initial"),
                  read_region(json.at("body")), expr(json.at("stop"))};
    } else if (kind == "branch") {
      const Region otherwise = read_region(json.at("else"));
      return Branch{expr(json.at("condition")), {read_region(json.at("then")), otherwise}};
    }
    if (kind == "let") return Let{VariableId{small_whole(json.at("variable"))}, expr(json.at("value"))};
    for (const Severity severity : {Severity::warning, Severity::refusal, Severity::failure, Severity::print}) {
      if (kind == name_of(severity))
        return Check{severity, expr(json.at("condition")), json.at("message"), exprs(json, "details")};
    }
    refuse("there is no definition '{}' of {} arrays", kind, results.size());
  }

  Constant read_constant(const Json::array_t& elements, DType type, const Shape& shape) const {
    Extents extents;
    for (const Expr extent : shape) extents.push_back(program_.graph.as_integer(extent).value_or(-1));
    if (element_count(type, extents) != std::ssize(elements)) refuse("a constant's elements do not fill its shape");
    const Buffer buffer(type, extents);
    std::int64_t position = 0;
    for (const Json& element : elements) write_element(type, buffer.mutable_data(), position++, from_hex(element));
    return {buffer};
  }

  Program program_;
  std::vector<Expr> nodes_;
  std::uint32_t version_ = 0;
  std::map<std::size_t, version_1::Marker> markers_;
};

}  // namespace

std::string serialise(const Program& program, Locations locations) {
  return Writer(program, locations).write().dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Program deserialise(std::string_view text) {
  const auto limit_nesting = [](int depth, Json::parse_event_t, Json&) {
    if (depth > max_nesting) refuse("it is nested more than {} deep", max_nesting);
    return true;
  };
  try {
    return Reader().read(Json::parse(text, limit_nesting));
  } catch (const Json::exception& error) {
    refuse("cannot load the program: {}", error.what());
  } catch (const InputError& error) {
    refuse("cannot load the program: {}", error.what());
  }
}

}  // namespace weft::ir
