// Each array of the source is common to all segments, or gets a first axis for them, or is ragged: its first extent
// varies, and the rows of all segments follow each other. A variable that varies becomes a vector. Both arms of a
// branch are computed for all segments, with their checks masked.
#include "ir/over_segments.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "ir/compact.hpp"
#include "ir/edges.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"
#include "ir/validate.hpp"

namespace weft::ir {
namespace {

using Action = Segmented::Action;

// Where the rows of all ragged arrays of one length lie.
struct Space {
  ArrayId offsets;
  ArrayId owners;
  Expr total;
};

struct Flat {
  ArrayId array;
  bool varies = false;
  const Space* space = nullptr;  // Set if it is ragged.
};

// The element of the new program that stands for one of the source.
struct Site {
  Expr segment;
  std::vector<Expr> index{};
  const Space* space = nullptr;
};

class Flattener {
 public:
  explicit Flattener(Program source) : from_(std::move(source)) {}

  Program run() {
    add_inputs();
    for (const std::size_t place : std::vector(from_.top_level)) add(place);
    for (const Output& output : from_.outputs) {
      const Flat flat = copied(output.array);
      to_.outputs.push_back({output.name, flat.array, output.is_complex});
      if (flat.space == nullptr) continue;
      const ArrayId offsets =
          to_.define_map({to_.load(flat.space->offsets, {graph_.index(0)})}, to_[flat.space->offsets].shape)[0];
      to_.outputs.push_back({output.name + " offsets", offsets});
    }
    Program result = compact(to_);
    validate(result, "over_segments");
    return result;
  }

 private:
  [[noreturn]] void give_up(std::string_view what) const {
    refuse("{}{}{} cannot be done for all rows at once", to_.location, to_.location.empty() ? "" : ": ", what);
  }

  void add_inputs() {
    const std::vector<ArrayId> inputs = inputs_of(from_);
    const Shape length = inputs.empty() ? Shape() : from_[inputs[0]].shape;
    if (length.size() != 1 || from_.graph[length[0]].op != Op::variable ||
        std::ranges::any_of(inputs, [&](ArrayId input) { return from_[input].shape != length; }))
      refuse("to run on rows, a program must take vectors of one length, which it leaves open");
    const Expr total = to_.declare({Variable::Kind::extent, "values"});
    std::vector<ArrayId> values;
    for (const ArrayId input : inputs)
      values.push_back(to_.define(from_.definition_of(input).operation, {from_[input].type}, {total})[0]);
    const Expr ends = to_.declare({Variable::Kind::extent, "ends"});
    const ArrayId offsets = to_.define(Input{"offsets"}, {DType::int64}, {ends})[0];
    segments_ = graph_.sub(ends, graph_.integer(1));
    const auto offset = [&](Expr at) { return to_.load(offsets, {at}, {Edge::zero}); };
    const Expr own = graph_.index(0);
    const Expr rises = graph_.select(graph_.apply(Op::eq, {own, graph_.integer(0)}),
                                     graph_.apply(Op::eq, {offset(own), graph_.integer(0)}),
                                     graph_.apply(Op::le, {offset(graph_.sub(own, graph_.integer(1))), offset(own)}));
    const ArrayId all =
        to_.define(Reduce{Reduction::min, to_.define_map({rises}, {ends})[0], 0, 1}, {DType::boolean})[0];
    const Expr is_whole =
        both(graph_.apply(Op::eq, {offset(segments_), total}), graph_.apply(Op::lt, {graph_.integer(0), ends}));
    to_.define(Check{Severity::refusal,
                     both(to_.load(all, {}), is_whole),
                     "the offsets must rise from 0 to the {} values",
                     {total}});

    const Space& space = spaces_.emplace(length[0], Space{offsets, owners_of(offsets, total), total}).first->second;
    for (std::size_t k = 0; k < inputs.size(); ++k) arrays_[inputs[k]] = {values[k], true, &space};
    vectors_[from_.variable_of(length[0])] =
        to_.define_map({graph_.sub(offset(graph_.add(own, graph_.integer(1))), offset(own))}, {segments_})[0];
  }

  Expr both(Expr a, Expr b) { return graph_.apply(Op::bit_and, {a, b}); }

  ArrayId owners_of(ArrayId offsets, Expr total) {
    return to_.define(Segmented{Action::owners, offsets, offsets}, {DType::int32}, {total})[0];
  }

  bool varies(std::span<const Expr> roots) const {
    return std::ranges::any_of(post_order(from_.graph, roots), [&](Expr expr) {
      const Node& node = from_.graph[expr];
      return (node.op == Op::load && arrays_.at(node.array()).varies) ||
             (node.op == Op::variable && vectors_.contains(from_.variable_of(expr)));
    });
  }

  // Expressions.

  Expr variable_for(VariableId variable) {
    if (!variables_.contains(variable)) variables_[variable] = to_.declare(from_.variables[slot(variable)]);
    return variables_[variable];
  }

  std::vector<Expr> translate(std::span<const Expr> roots, const Site& site) {
    return rewrite(from_.graph, graph_, roots, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
      const Node& node = from_.graph[old];
      if (node.op == Op::index) return site.index.at(node.payload);
      if (node.op == Op::load) return load(node, {operands.begin(), operands.end()}, site);
      if (node.op == Op::counter && varies(node.operands)) give_up("a loop over a row within an element");
      if (node.op != Op::variable) return std::nullopt;
      const auto vector = vectors_.find(from_.variable_of(old));
      return vector != vectors_.end() ? to_.load(vector->second, {site.segment}) : variable_for(from_.variable_of(old));
    });
  }
  Expr translate(Expr root, const Site& site) { return translate({&root, 1}, site)[0]; }
  Shape translate(const Shape& common) { return translate(std::span(common), {}); }

  // In an arm that a segment does not take, its positions are unchecked, and so are clamped.
  Expr load(const Node& node, std::vector<Expr> position, const Site& site) {
    const Flat& flat = arrays_.at(node.array());
    EdgeRules edges = node.edges();
    for (std::size_t axis = flat.space != nullptr ? 1 : 0; axis < position.size() && is_taken_; ++axis)
      edges.at(axis) = edges.at(axis).value_or(Edge::zero);
    if (!flat.varies) return to_.load(flat.array, position, edges);
    if (flat.space == nullptr) {
      position.insert(position.begin(), site.segment);
      std::ranges::rotate(edges, edges.end() - 1);
      return to_.load(flat.array, position, edges);
    }
    const std::optional<Edge> rule = std::exchange(edges[0], std::nullopt);
    if (const std::optional<Expr> row = known_row(node.operands[0], *flat.space, site)) {
      position[0] = *row;
      return to_.load(flat.array, position, edges);
    }
    const Expr length = translate(from_[node.array()].shape[0], site);
    const Expr is_inside =
        rule == Edge::zero ? in_range(graph_, position[0], length) : graph_.constant(DType::boolean, 1);
    if (rule && rule != Edge::zero) position[0] = resolve_edge(graph_, *rule, position[0], length);
    position[0] = graph_.add(to_.load(flat.space->offsets, {site.segment}), position[0]);
    edges[0] = Edge::zero;
    return graph_.select(is_inside, to_.load(flat.array, position, edges), graph_.number(node.type, 0));
  }

  // The row among all, where the position is the element's own, or one that a compaction has found.
  std::optional<Expr> known_row(Expr position, const Space& space, const Site& site) {
    const Node& node = from_.graph[position];
    if (site.space == &space && position == from_.graph.index(0)) return graph_.index(0);
    const auto found = node.op == Op::load ? compactions_.find(node.array()) : compactions_.end();
    if (found == compactions_.end() || found->second.space != &space || arrays_.at(node.array()).space != site.space ||
        node.operands[0] != from_.graph.index(0))
      return std::nullopt;
    return to_.load(found->second.array, {graph_.index(0)});
  }

  // Arrays.

  Site each_segment() { return {graph_.index(0)}; }

  const Space& space_for(Expr length) {
    if (const auto known = spaces_.find(length); known != spaces_.end()) return known->second;
    const Expr each = graph_.apply(Op::maximum, {translate(length, each_segment()), graph_.integer(0)});
    const Expr whole = graph_.apply(Op::maximum, {segments_, graph_.integer(1)});
    const ArrayId ends = to_.define(Scan{Reduction::sum, to_.define_map({each}, {segments_})[0], 0, whole, false},
                                    {DType::int64}, {segments_})[0];
    const Expr before = to_.load(ends, {graph_.sub(graph_.index(0), graph_.integer(1))}, {Edge::zero});
    const ArrayId offsets = to_.define_map({before}, {graph_.add(segments_, graph_.integer(1))})[0];
    const Expr total = to_.declare({Variable::Kind::computed, ""});
    to_.define(Let{to_.variable_of(total), to_.load(offsets, {segments_})});
    return spaces_.emplace(length, Space{offsets, owners_of(offsets, total), total}).first->second;
  }

  // For an array of that shape which varies.
  std::pair<Shape, Site> layout_of(const Shape& shape) {
    if (varies(std::span(shape).subspan(shape.empty() ? 0 : 1)))
      give_up("an array whose length varies on another axis than its first");
    const bool is_ragged = varies(shape);
    if (!is_ragged && shape.size() == max_rank) give_up("an array of so many axes");
    Site site = each_segment();
    Shape flat = translate(Shape(shape.begin() + (is_ragged ? 1 : 0), shape.end()));
    if (is_ragged) {
      site.space = &space_for(shape[0]);
      site.segment = graph_.cast(to_.load(site.space->owners, {graph_.index(0)}), DType::int64);
      site.index.push_back(graph_.sub(graph_.index(0), to_.load(site.space->offsets, {site.segment})));
    }
    flat.insert(flat.begin(), is_ragged ? site.space->total : segments_);
    for (std::size_t axis = 1; axis < flat.size(); ++axis) site.index.push_back(graph_.index(axis));
    return {flat, site};
  }

  std::vector<Flat> define_varying(const std::vector<Expr>& values, const Shape& shape) {
    const auto [flat, site] = layout_of(shape);
    std::vector<Flat> results;
    for (const ArrayId array : to_.define_map(translate(values, site), flat))
      results.push_back({array, true, site.space});
    return results;
  }

  Flat copied(ArrayId array) {
    return define_varying({from_.load(array, from_.identity(from_[array].shape))}, from_[array].shape)[0];
  }
  Flat as_varying(ArrayId array) { return arrays_.at(array).varies ? arrays_.at(array) : copied(array); }

  // The operation's results are the definition's.
  void define(const Definition& definition, Operation operation) {
    const auto [shape, site] = layout_of(from_[definition.results[0]].shape);
    std::vector<DType> types;
    for (const ArrayId result : definition.results) types.push_back(from_[result].type);
    for (std::size_t k = 0; const ArrayId array : to_.define(std::move(operation), types, shape))
      arrays_[definition.results[k++]] = {array, true, site.space};
  }

  // The space of a source whose varying axis an operation runs along.
  ArrayId offsets_along(ArrayId source) const {
    if (from_[source].shape.size() != 1) give_up("an operation along the rows of a matrix whose length varies");
    return arrays_.at(source).space->offsets;
  }

  // The first axis is the same after flattening if it is ragged. Every other is one further on.
  int moved_by(ArrayId source) const { return arrays_.at(source).space != nullptr ? 0 : 1; }
  bool is_along_rows(ArrayId source, std::int64_t axis) const { return moved_by(source) == 0 && axis == 0; }

  // Definitions.

  void add(std::size_t place) {
    const Definition definition = from_.definitions[place];
    to_.location = definition.location;
    if (std::holds_alternative<Input>(definition.operation)) return;
    if (std::holds_alternative<Loop>(definition.operation)) give_up("a loop around arrays");
    if (const auto* const branch = std::get_if<Branch>(&definition.operation)) return add(*branch, definition);
    if (const auto* const check = std::get_if<Check>(&definition.operation)) return add(*check, definition);
    const bool is_common =
        !varies(expressions_of(definition.operation)) &&
        std::ranges::none_of(definition.results, [&](ArrayId result) { return varies(from_[result].shape); }) &&
        std::ranges::none_of(sources_of(definition.operation),
                             [&](ArrayId source) { return arrays_.at(source).varies; });
    is_common ? add_common(definition)
              : std::visit([&](const auto& operation) { add(operation, definition); }, definition.operation);
  }

  void add_common(const Definition& definition) {
    Operation operation = definition.operation;
    Site site;
    for (std::size_t axis = 0; axis < max_rank; ++axis) site.index.push_back(graph_.index(axis));
    const References references = references_of(operation);
    for (std::size_t k = 0; const Expr value : translate(std::span<const Expr>(expressions_of(operation)), site))
      *references.expressions[k++] = value;
    for (ArrayId* const source : references.sources) *source = arrays_.at(*source).array;
    if (auto* const let = std::get_if<Let>(&operation)) let->variable = to_.variable_of(variable_for(let->variable));
    std::vector<ArrayType> types;
    for (const ArrayId result : definition.results)
      types.push_back({from_[result].type, translate(from_[result].shape)});
    for (std::size_t k = 0; const ArrayId array : to_.define_with(std::move(operation), types))
      arrays_[definition.results[k++]] = {array};
  }

  template <class Other>
  void add(const Other& /*operation*/, const Definition& /*definition*/) {
    give_up("an FFT, a factorisation or a body that is not lifted");
  }

  void add(const Map& map, const Definition& definition) {
    for (std::size_t k = 0; const Flat& flat : define_varying(map.values, from_[definition.results[0]].shape))
      arrays_[definition.results[k++]] = flat;
  }

  void add(const Let& let, const Definition& /*definition*/) {
    vectors_[let.variable] = define_varying({let.value}, {})[0].array;
  }

  void add(Reduce reduce, const Definition& definition) {
    const ArrayId source = std::exchange(reduce.source, arrays_.at(reduce.source).array);
    if (is_along_rows(source, reduce.first_axis))
      return define(definition, Segmented{Action::reduce, reduce.source, offsets_along(source), reduce.kind});
    reduce.first_axis += moved_by(source);
    reduce.end_axis += moved_by(source);
    define(definition, reduce);
  }

  void add(const Scan& scan, const Definition& definition) {
    const ArrayId source = as_varying(scan.source).array;
    const Expr extent = from_[scan.source].shape[scan.axis];
    if (!is_along_rows(scan.source, scan.axis) && !varies({&scan.segment, 1}))
      return define(definition, Scan{scan.kind, source, scan.axis + moved_by(scan.source), translate(scan.segment, {}),
                                     scan.backwards});
    if (!is_along_rows(scan.source, scan.axis) || scan.backwards ||
        scan.segment != from_.graph.apply(Op::maximum, {extent, from_.graph.integer(1)}))
      give_up("a sliding window");
    define(definition, Segmented{Action::scan, source, offsets_along(scan.source), scan.kind});
  }

  void add(const Sort& sort, const Definition& definition) {
    const ArrayId source = arrays_.at(sort.source).array;
    if (!is_along_rows(sort.source, std::ssize(from_[sort.source].shape) - 1))
      return define(definition, Sort{source, sort.gives_positions});
    define(definition,
           Segmented{sort.gives_positions ? Action::order : Action::sort, source, offsets_along(sort.source)});
  }

  // It picks from the sorted rows, at whose ends any NaN is.
  void add(const NthElement& nth, const Definition& definition) {
    Graph& graph = from_.graph;
    const ArrayType source = from_[nth.source];
    const ArrayId sorted = from_.define(Sort{nth.source, false}, {source.type}, source.shape)[0];
    add(from_.definer[slot(sorted)]);
    const auto element = [&](Expr rank) {
      std::vector<Expr> position = from_.identity(from_[definition.results[0]].shape);
      position.push_back(graph.apply(Op::minimum, {graph.apply(Op::maximum, {rank, graph.integer(0)}),
                                                   graph.sub(source.shape.back(), graph.integer(1))}));
      EdgeRules edges;
      edges.at(position.size() - 1) = Edge::zero;
      return from_.load(sorted, position, edges);
    };
    const Expr last = element(source.shape.back());
    const Expr is_nan = graph.apply(Op::ne, {last, last});
    add(Map{{graph.select(is_nan, last, element(nth.rank)),
             graph.select(is_nan, last, element(graph.add(nth.rank, graph.integer(1))))}},
        definition);
  }

  void add(const Compact& compact, const Definition& definition) {
    const ArrayId result = definition.results[0];
    const Flat mask = as_vector(compact.mask);
    const auto [shape, site] = layout_of(from_[result].shape);
    const ArrayId rows = to_.define(Compact{mask.array}, {DType::int64}, shape)[0];
    if (mask.space != nullptr) compactions_[result] = {rows, true, mask.space};
    const Expr within = graph_.sub(to_.load(rows, {graph_.index(0)}), start_of(compact.mask, site));
    arrays_[result] = {to_.define_map({within}, shape)[0], true, site.space};
  }

  void add(const Update& update, const Definition& definition) {
    Graph& graph = from_.graph;
    const Shape shape = from_[update.base].shape;
    const std::vector<Expr> own = from_.identity(shape);
    Expr is_replaced = graph.constant(DType::boolean, 1);
    std::vector<Expr> position;
    EdgeRules edges;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Expr step = graph.integer(update.step[axis]);
      const Expr distance = graph.sub(own[axis], update.start[axis]);
      position.push_back(graph.apply(Op::div, {distance, step}));
      const Expr is_on_step = graph.apply(Op::eq, {graph.mul(position[axis], step), distance});
      is_replaced = graph.apply(
          Op::bit_and,
          {is_replaced,
           graph.apply(Op::bit_and, {is_on_step, in_range(graph, position[axis], from_[update.values].shape[axis])})});
      edges.at(axis) = Edge::zero;
    }
    add(Map{{graph.select(is_replaced, from_.load(update.values, position, edges), from_.load(update.base, own))}},
        definition);
  }

  void add(const UpdateAt& update, const Definition& definition) {
    add_indexed(definition, update.base, update.positions, update.values,
                [](ArrayId base, ArrayId positions, ArrayId values) { return UpdateAt{base, positions, values}; });
  }

  void add(const Scatter& scatter, const Definition& definition) {
    add_indexed(definition, scatter.base, scatter.positions, scatter.values,
                [&](ArrayId base, ArrayId positions, ArrayId values) {
                  return Scatter{scatter.kind, base, positions, values};
                });
  }

  void add(const Contract& contract, const Definition& definition) {
    Shape space = extents_by_label(from_, contract);
    const std::size_t rank = from_[definition.results[0]].shape.size();
    std::array<Expr, 2> factors{};
    for (const std::size_t side : {0, 1}) {
      std::vector<Expr> position;
      for (std::size_t axis = 0; const int label : contract.labels.at(side))
        position.push_back(from_.graph.as_integer(from_[contract.operands.at(side)].shape[axis++]) == 1
                               ? from_.graph.integer(0)
                               : from_.graph.index(label));
      factors.at(side) = from_.load(contract.operands.at(side), position);
    }
    if (space.size() > max_rank) give_up("an array of so many axes");
    const ArrayId products = from_.define_map({from_.graph.mul(factors[0], factors[1])}, space)[0];
    add(from_.definer[slot(products)]);
    if (space.size() == rank) return void(arrays_[definition.results[0]] = arrays_.at(products));
    add(Reduce{Reduction::sum, products, static_cast<int>(rank), static_cast<int>(space.size())}, definition);
  }

  void add(const Check& check, const Definition& /*definition*/) {
    if (check.severity == Severity::print) give_up("printing");
    Graph& graph = from_.graph;
    const Expr holds =
        is_taken_ ? graph.select(*is_taken_, check.condition, graph.constant(DType::boolean, 1)) : check.condition;
    const ArrayId each = define_varying({holds}, {})[0].array;
    const ArrayId first = to_.define(Reduce{Reduction::argmin, each, 0, 1}, {DType::int64})[0];
    const Expr segment = to_.load(first, {});
    Check flat{check.severity,
               graph_.apply(Op::bit_or, {graph_.apply(Op::eq, {segments_, graph_.integer(0)}),
                                         to_.load(each, {segment}, {Edge::zero})}),
               "row {}: " + check.message,
               {segment}};
    for (const Expr detail : check.details)
      flat.details.push_back(to_.load(define_varying({detail}, {})[0].array, {segment}, {Edge::zero}));
    to_.define(std::move(flat));
  }

  void add(const Branch& branch, const Definition& definition) {
    Graph& graph = from_.graph;
    const std::optional<Expr> outer = is_taken_;
    for (const std::size_t arm : {0, 1}) {
      const Expr own = graph.apply(Op::eq, {branch.condition, graph.constant(DType::boolean, 1 - arm)});
      is_taken_ = outer ? graph.apply(Op::bit_and, {*outer, own}) : own;
      for (const std::size_t place : branch.arms.at(arm).definitions) add(place);
    }
    for (std::size_t k = 0; const ArrayId result : definition.results) {
      const std::array yields{branch.arms[0].yields[k], branch.arms[1].yields[k]};
      const Shape shape = from_[result].shape;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::array extents{from_[yields[0]].shape[axis], from_[yields[1]].shape[axis]};
        if (extents[0] != extents[1])
          add(Let{from_.variable_of(shape[axis]), graph.select(branch.condition, extents[0], extents[1])}, definition);
      }
      const std::vector<Expr> own = from_.identity(shape);
      arrays_[result] = define_varying(
          {graph.select(branch.condition, from_.load(yields[0], own), from_.load(yields[1], own))}, shape)[0];
      ++k;
    }
    is_taken_ = outer;
  }

  // Indexed operations take the vectors of all segments one after another, also those of a fixed length.

  Flat as_vector(ArrayId array) {
    if (from_[array].shape.size() != 1) give_up("an indexed update of a matrix");
    const Flat flat = as_varying(array);
    return flat.space != nullptr ? flat : Flat{joined(flat.array), true};
  }

  ArrayId joined(ArrayId matrix) {
    const Expr width = to_[matrix].shape[1];
    const Expr own = graph_.index(0);
    return to_.define_map(
        {to_.load(matrix, {graph_.apply(Op::div, {own, width}), graph_.apply(Op::rem, {own, width})})},
        {graph_.mul(segments_, width)})[0];
  }

  Expr start_of(ArrayId vector, const Site& site) {
    const Space* const space = arrays_.at(vector).space;
    return space != nullptr ? to_.load(space->offsets, {site.segment})
                            : graph_.mul(site.segment, translate(from_[vector].shape[0], {}));
  }

  template <class Make>
  void add_indexed(const Definition& definition, ArrayId base, ArrayId positions, ArrayId values, const Make& make) {
    const Flat all = as_vector(base);
    const auto [shape, site] = layout_of(from_[positions].shape);
    const Expr within = translate(from_.load(positions, from_.identity(from_[positions].shape)), site);
    const Expr among_all = graph_.select(in_range(graph_, within, translate(from_[base].shape[0], site)),
                                         graph_.add(start_of(base, site), within), graph_.integer(-1));
    const ArrayId places = to_.define_map({among_all}, shape)[0];
    const Operation operation =
        make(all.array, site.space != nullptr ? places : joined(places), as_vector(values).array);
    if (all.space != nullptr) return define(definition, operation);
    const ArrayId result = to_.define(operation, {from_[base].type}, Shape(to_[all.array].shape))[0];
    const Expr width = translate(from_[base].shape[0], {});
    const Expr element = to_.load(result, {graph_.add(graph_.mul(graph_.index(0), width), graph_.index(1))});
    define(definition, Map{{element}});
  }

  Program from_;
  Program to_;
  Graph& graph_ = to_.graph;
  Expr segments_{};
  std::map<Expr, Space> spaces_;  // By the length in the source.
  std::map<ArrayId, Flat> arrays_;
  std::map<VariableId, Expr> variables_;   // Those that are common.
  std::map<VariableId, ArrayId> vectors_;  // Those that vary.
  std::map<ArrayId, Flat> compactions_;    // The rows among all that each has found, and the space that they are of.
  std::optional<Expr> is_taken_;           // In the source: whether a segment runs the arm in hand.
};

}  // namespace

Program over_segments(Program program) { return Flattener(std::move(program)).run(); }

}  // namespace weft::ir
