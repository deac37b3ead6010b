#include "ir/validate.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/errors.hpp"
#include "ir/factorisation.hpp"
#include "ir/traverse.hpp"

namespace weft::ir {
namespace {

struct Fault {
  std::string message;
};

template <class... Args>
void expect(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) throw Fault{fmt::format(otherwise, std::forward<Args>(args)...)};
}

template <class Function>
std::optional<std::string> catch_fault(const Function& check) {
  try {
    check();
  } catch (const Fault& fault) {
    return fault.message;
  }
  return std::nullopt;
}

void check_arithmetic(const Graph& graph, const Node& node) {
  const OpInfo& op = info(node.op);
  const DType type = graph[node.operands.back()].type;
  expect(accepts(op.domain, type), "{} does not take {}", op.name, name_of(type));
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    const DType wanted = node.op == Op::select && k == 0 ? DType::boolean : type;
    const DType given = graph[node.operands[k]].type;
    expect(given == wanted, "{} takes {} where it is given {}", op.name, name_of(wanted), name_of(given));
  }
  const bool keeps_size = node.type != DType::boolean && size_of(node.type) == size_of(type);
  expect(node.op == Op::cast || (node.op == Op::bitcast && keeps_size) ||
             node.type == (is_comparison(node.op) ? DType::boolean : type),
         "{} of {} does not give {}", op.name, name_of(type), name_of(node.type));
}

void check_loop(const Graph& graph, const Node& loop) {
  expect(loop.operands.size() % 2 == 1 && loop.slots() > 0 && graph[loop.counter()].op == Op::counter,
         "a loop takes a counter, then as many initial values as next ones");
  for (std::size_t k = 0; k < loop.slots(); ++k) {
    const Node& initial = graph[loop.initial()[k]];
    expect(initial.type == graph[loop.next()[k]].type, "a loop's slot {} changes its type", k);
    expect(std::ranges::count(initial.loops, loop.counter()) == 0, "a loop's initial value depends on its counter");
  }
}

void check_node(const Graph& graph, const Node& node) {
  const OpInfo& op = info(node.op);
  expect(op.arity < 0 || std::ssize(node.operands) == op.arity, "{} takes {} operands", op.name, op.arity);
  const auto is_position = [&](Expr operand) { return graph[operand].type == DType::int64; };
  const auto is_loop = [&](Expr operand) { return graph[operand].op == Op::loop; };
  expect(node.op == Op::result || std::ranges::none_of(node.operands, is_loop), "a loop is used as a value");
  switch (node.op) {
    case Op::constant:
      return expect(node.payload == convert(node.payload, node.type, node.type) || node.type == DType::float64 ||
                        (node.type == DType::float32 && node.payload >> 32 == 0),
                    "a constant does not fit {}", name_of(node.type));
    case Op::variable: return;
    case Op::index: return expect(node.type == DType::int64 && node.payload < max_rank, "an index is malformed");
    case Op::load:
      return expect(node.operands.size() <= max_rank && std::ranges::all_of(node.operands, is_position),
                    "a load takes at most {} positions, of type int64", max_rank);
    case Op::counter:
      return expect(node.type == DType::int64 && is_position(node.operands[0]), "a loop counts in int64");
    case Op::carried: return expect(graph[node.operands[0]].op == Op::counter, "a carried value takes a counter");
    case Op::loop: return check_loop(graph, node);
    case Op::result: {
      const Node& loop = graph[node.operands[0]];
      return expect(
          loop.op == Op::loop && node.payload < loop.slots() && graph[loop.initial()[node.payload]].type == node.type,
          "a result does not match a slot of its loop");
    }
    default: return check_arithmetic(graph, node);
  }
}

class Validator {
 public:
  explicit Validator(const Program& program)
      : program_(program),
        graph_(program.graph),
        is_set_(program.variables.size()),
        was_set_(program.variables.size()),
        is_visible_(program.definitions.size()) {}

  void run() {
    for (std::size_t k = 0; k < is_set_.size(); ++k) {
      const Variable& variable = program_.variables[k];
      is_set_[k] = variable.kind == Variable::Kind::parameter;
      if (is_set_[k]) claim(variable.name);
      expect(variable.kind != Variable::Kind::extent || variable.type == DType::int64, "an extent must be int64");
    }
    try {
      for (const std::size_t place : program_.top_level) check_definition(place);
    } catch (const Fault& fault) {
      throw Fault{fmt::format("definition {}: {}", position_, fault.message)};
    }
    expect(position_ == program_.definitions.size(), "a definition is in no region");
    std::set<ArrayId> given;
    for (const Output& output : program_.outputs) {
      claim(output.name);
      const Operation& operation = program_.definition_of(defined(output.array)).operation;
      const bool computed = !std::holds_alternative<Input>(operation) && !std::holds_alternative<Constant>(operation);
      expect(computed && given.insert(output.array).second, "output '{}' is not a computed array of its own",
             output.name);
      expect(!output.is_complex || holds_pairs(program_[output.array]), "output '{}' is not complex", output.name);
    }
  }

 private:
  void claim(const std::string& name) {
    expect(!name.empty() && names_.insert(name).second, "the name '{}' is empty or used twice", name);
  }

  bool holds_pairs(const ArrayType& array) const {
    return is_float(array.type) && !array.shape.empty() && graph_.as_integer(array.shape.back()) == 2;
  }

  ArrayId defined(ArrayId array) const {
    expect(slot(array) < program_.arrays.size() && program_.definer[slot(array)] < position_,
           "array {} is read before it is defined", slot(array));
    expect(is_visible_[program_.definer[slot(array)]], "array {} is read outside its region", slot(array));
    return array;
  }

  void check_definition(std::size_t place) {
    expect(position_ <= place && place < program_.definitions.size(), "the definitions are out of order");
    const Definition& definition = program_.definitions[place];
    for (const ArrayId result : definition.results)
      expect(program_[result].shape.size() <= max_rank, "an array has more than {} axes", max_rank);
    std::visit(Overloaded{[&](const Loop& loop) { check(loop, definition.results); },
                          [&](const Branch& branch) { check(branch, definition.results); },
                          [&](const Factorise& factorise) { check(factorise, definition.results); },
                          [&](const Carried&) {
                            expect(place == first_in_loop_, "only a loop's body starts with carried arrays");
                          },
                          [&](const auto& operation) { check_uniform(operation, definition.results); }},
               definition.operation);
    for (const ArrayId result : definition.results) {
      for (const Expr extent : program_[result].shape) check_size(extent);
    }
    expect(place == position_, "the definitions are out of order");
    is_visible_[position_++] = true;
  }

  template <class Kind>
  void check_uniform(const Kind& operation, const std::vector<ArrayId>& results) {
    const Shape shape = results.empty() ? Shape{} : program_[results[0]].shape;
    std::vector<DType> types;
    for (const ArrayId result : results) {
      expect(program_[result].shape == shape, "the results differ in shape");
      types.push_back(program_[result].type);
    }
    check_expressions(expressions_of(operation), shape.size());
    check(operation, types, shape);
  }

  // `at_end` runs while the region's definitions are still in scope.
  void check_region(const Region& region, const std::function<void()>& at_end) {
    expect(++depth_ <= max_loop_depth, "regions are nested more than {} deep", max_loop_depth);
    const std::vector<bool> set_outside = is_set_;
    for (const std::size_t place : region.definitions) check_definition(place);
    for (const ArrayId array : region.yields) defined(array);
    at_end();
    for (const std::size_t place : region.definitions) is_visible_[place] = false;
    is_set_ = set_outside;
    --depth_;
  }

  using FreeExtents = std::set<std::pair<ArrayId, std::size_t>>;

  FreeExtents set_free_extents(std::span<const ArrayId> arrays) {
    FreeExtents free;
    for (const ArrayId array : arrays) {
      for (std::size_t axis = 0; axis < program_[array].shape.size(); ++axis) {
        const Node& extent = graph_[program_[array].shape[axis]];
        if (extent.op != Op::variable || extent.payload >= is_set_.size() || is_set_[extent.payload]) continue;
        set_once(static_cast<VariableId>(extent.payload), DType::int64);
        free.emplace(array, axis);
      }
    }
    return free;
  }

  bool can_hand_over(std::span<const ArrayId> to, std::span<const ArrayId> from, const FreeExtents& free) const {
    return std::ranges::equal(to, from, [&](ArrayId taker, ArrayId given) {
      Shape shape = program_[given].shape;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (free.contains({taker, axis})) shape[axis] = program_[taker].shape[axis];
      }
      return gives(program_[taker], {program_[given].type}, shape);
    });
  }

  void set_once(VariableId variable, DType type) {
    const std::size_t which = slot(variable);
    expect(which < is_set_.size() && !was_set_[which] && program_.variables[which].kind == Variable::Kind::computed &&
               program_.variables[which].type == type,
           "a let or a loop must set a computed variable of its value's type, once");
    is_set_[which] = was_set_[which] = true;
  }

  void check(const Loop& loop, std::span<const ArrayId> results) {
    expect(graph_.is_size(loop.count) && graph_[loop.count].type == DType::int64, "a loop's count is not a size");
    check_expressions({loop.count}, 0);
    for (const ArrayId array : loop.initial) defined(array);
    const std::vector<std::size_t>& body = loop.body.definitions;
    expect(!body.empty() && body[0] < program_.definitions.size() &&
               std::holds_alternative<Carried>(program_.definitions[body[0]].operation),
           "a loop's body must start with its carried arrays");
    first_in_loop_ = body[0];
    const std::vector<bool> set_outside = is_set_;
    set_once(loop.index, DType::int64);
    const std::vector<ArrayId>& carried = program_.carried_by(loop);
    const FreeExtents free = set_free_extents(carried);
    check_region(loop.body, [&] { check_condition(loop.stop); });
    is_set_ = set_outside;

    const std::size_t count = loop.initial.size();
    const std::span<const ArrayId> yields = loop.body.yields;
    expect(yields.size() >= count && results.size() == yields.size() && can_hand_over(carried, loop.initial, free) &&
               can_hand_over(carried, yields.first(count), free) &&
               can_hand_over(results.first(count), carried, set_free_extents(results.first(count))),
           "a loop's initial, carried, next and last arrays must be alike");
    for (std::size_t k = count; k < results.size(); ++k) {
      ArrayType joined = program_[results[k]];
      const ArrayType& rows = program_[yields[k]];
      expect(!joined.shape.empty() && !rows.shape.empty() && graph_[joined.shape[0]].op == Op::variable,
             "rows that a loop joins need a variable as their first extent");
      set_once(program_.variable_of(std::exchange(joined.shape[0], rows.shape[0])), DType::int64);
      expect(gives(joined, {rows.type}, rows.shape), "a loop's result is not like the rows that it joins");
    }
  }

  void check(const Branch& branch, std::span<const ArrayId> results) {
    check_condition(branch.condition);
    for (const Region& arm : branch.arms) check_region(arm, [] {});
    const FreeExtents free = set_free_extents(results);
    for (const Region& arm : branch.arms)
      expect(can_hand_over(results, arm.yields, free), "an arm's yields are not like the branch's results");
  }

  void check(const Factorise& factorise, std::span<const ArrayId> results) const {
    const ArrayType& source = program_[defined(factorise.source)];
    const std::int64_t parts = source.shape.size() == 4 ? graph_.as_integer(source.shape[3]).value_or(0) : 0;
    expect(source.type == DType::float64 && (parts == 1 || parts == 2), "a factorisation takes matrices of float64");
    const auto is_like = [&](const ArrayType& wanted, ArrayId result) {
      return gives(wanted, {program_[result].type}, program_[result].shape);
    };
    Graph scratch = graph_;
    expect(std::ranges::equal(factors_of(scratch, factorise.kind, source.shape), results, is_like),
           "a factorisation's results have the wrong types or shapes");
  }

  void check_condition(Expr condition) const {
    expect(graph_[condition].type == DType::boolean, "a condition must be bool");
    check_expressions({condition}, 0);
  }

  void check(const Input& input, const std::vector<DType>& types, const Shape& shape) {
    expect(types.size() == 1 && depth_ == 0, "an input is one array, outside any region");
    claim(input.name);
    expect(!input.is_complex || holds_pairs({types[0], shape}), "input '{}' is not complex", input.name);
    for (const Expr extent : shape) {
      const Node& node = graph_[extent];
      expect(node.op == Op::constant || node.op == Op::variable, "an input's extent is a constant or a variable");
      if (node.op == Op::constant) continue;
      expect(node.payload < is_set_.size() && program_.variables[node.payload].kind != Variable::Kind::computed,
             "an input's extent is computed");
      is_set_[node.payload] = true;
    }
  }

  void check(const Constant& constant, const std::vector<DType>& types, const Shape& shape) const {
    const auto same = [&](Expr extent, std::int64_t held) { return graph_.as_integer(extent) == held; };
    expect(
        types == std::vector{constant.elements.dtype()} && std::ranges::equal(shape, constant.elements.extents(), same),
        "a constant's elements do not match its type");
  }

  void check(const Map& map, const std::vector<DType>& types, const Shape& /*shape*/) const {
    expect(!types.empty() && std::ranges::equal(map.values, types, {}, [&](Expr value) { return graph_[value].type; }),
           "a map's values do not match its results");
  }

  void check(const Reduce& reduce, const std::vector<DType>& types, const Shape& shape) const {
    ArrayType wanted = program_[defined(reduce.source)];
    expect(0 <= reduce.first_axis && reduce.first_axis < reduce.end_axis && reduce.end_axis <= std::ssize(wanted.shape),
           "a reduction's axes are not its source's");
    expect(accepts(reduce.kind <= Reduction::product ? Domain::number : Domain::any, wanted.type),
           "{} does not take bool", name_of(reduce.kind));
    wanted.shape.erase(wanted.shape.begin() + reduce.first_axis, wanted.shape.begin() + reduce.end_axis);
    expect(types == std::vector{gives_position(reduce.kind) ? DType::int64 : wanted.type} && shape == wanted.shape,
           "a reduction's result has the wrong type or shape");
  }

  void check(const NthElement& nth, const std::vector<DType>& types, const Shape& shape) const {
    const ArrayType& source = program_[defined(nth.source)];
    check_size(nth.rank);
    expect(!source.shape.empty() && types == std::vector(2, source.type) &&
               shape == Shape(source.shape.begin(), source.shape.end() - 1),
           "a selection's results have the wrong type or shape");
  }

  // Whether the definition gives one array like this.
  static bool gives(const ArrayType& wanted, const std::vector<DType>& types, const Shape& shape) {
    return types == std::vector{wanted.type} && shape == wanted.shape;
  }

  static bool accumulates(Reduction kind, DType type) {
    return kind == Reduction::min || kind == Reduction::max || (kind == Reduction::sum && type != DType::boolean);
  }

  void check(const Scan& scan, const std::vector<DType>& types, const Shape& shape) const {
    const ArrayType& source = program_[defined(scan.source)];
    check_size(scan.segment);
    expect(gives(source, types, shape) && accumulates(scan.kind, source.type) && scan.axis >= 0 &&
               scan.axis < std::ssize(shape),
           "a scan does not suit its source");
  }

  void check(const Sort& sort, const std::vector<DType>& types, const Shape& shape) const {
    const ArrayType& source = program_[defined(sort.source)];
    expect(!shape.empty() && gives({sort.gives_positions ? DType::int64 : source.type, source.shape}, types, shape),
           "a sort does not suit its source");
  }

  void check(const Scatter& scatter, const std::vector<DType>& types, const Shape& shape) const {
    const ArrayType& values = program_[defined(scatter.values)];
    const ArrayType& positions = program_[defined(scatter.positions)];
    expect(gives(program_[defined(scatter.base)], types, shape) && shape.size() == 1 && values.type == types[0] &&
               accumulates(scatter.kind, values.type) && positions.type == DType::int64 &&
               positions.shape == values.shape && values.shape.size() == 1,
           "a scatter takes three vectors: a base, int64 positions, and as many values of the base's type");
  }

  void check(const Compact& compact, const std::vector<DType>& types, const Shape& shape) const {
    const ArrayType& mask = program_[defined(compact.mask)];
    expect(mask.type == DType::boolean && mask.shape.size() == 1 && types == std::vector{DType::int64} &&
               shape.size() == 1,
           "a compaction takes a bool vector and gives an int64 one");
  }

  void check(const Segmented& segmented, const std::vector<DType>& types, const Shape& shape) const {
    using enum Segmented::Action;
    const ArrayType& source = program_[defined(segmented.source)];
    const ArrayType& offsets = program_[defined(segmented.offsets)];
    const bool has_positions =
        segmented.action == order || (segmented.action == reduce && gives_position(segmented.kind));
    const DType type = segmented.action == owners ? DType::int32 : has_positions ? DType::int64 : source.type;
    const bool has_kind = segmented.action == reduce
                              ? source.type != DType::boolean || segmented.kind > Reduction::product
                              : segmented.action != scan || accumulates(segmented.kind, source.type);
    expect(source.shape.size() == 1 && offsets.shape.size() == 1 && offsets.type == DType::int64 && has_kind &&
               types == std::vector{type} && shape.size() == 1 &&
               (segmented.action == reduce || segmented.action == owners || shape == source.shape),
           "a segmented operation takes a vector and its int64 offsets, and gives a vector");
  }

  void check(const Fourier& fourier, const std::vector<DType>& types, const Shape& shape) const {
    const ArrayType& source = program_[defined(fourier.source)];
    expect(gives(source, types, shape) && holds_pairs(source) && shape.size() >= 2,
           "a Fourier transform takes and gives rows of pairs of floats");
  }

  void check(const Contract& contract, const std::vector<DType>& types, Shape extents) const {
    const std::size_t rank = extents.size();
    for (const std::size_t side : {0, 1}) {
      const ArrayType& operand = program_[defined(contract.operands.at(side))];
      const std::vector<int>& labels = contract.labels.at(side);
      expect(
          types == std::vector{operand.type} && operand.type != DType::boolean && labels.size() == operand.shape.size(),
          "a contraction takes numbers of its own type, and a label for each axis");
      for (std::size_t axis = 0; axis < labels.size(); ++axis) {
        const Expr own = operand.shape[axis];
        if (std::cmp_equal(labels[axis], extents.size())) extents.push_back(own);
        expect(labels[axis] >= 0 && labels[axis] < std::ssize(extents), "a contraction's labels are out of order");
        Expr& common = extents[labels[axis]];
        if (std::cmp_greater_equal(labels[axis], rank) && graph_.as_integer(common) == 1) common = own;
        expect(own == common || graph_.as_integer(own) == 1, "a contraction's axes of one label differ in extent");
      }
    }
  }

  void check(const Native& native, const std::vector<DType>& types, const Shape& shape) const {
    for (const ArrayId array : native.arrays) defined(array);
    for (const Expr size : expressions_of(native)) check_size(size);
    expect(!types.empty() && shape.size() == 1 && !native.range.empty() && native.range.size() <= 3,
           "an OpenCL kernel gives vectors, and has one to three dimensions");
  }

  void check(const Update& update, const std::vector<DType>& types, const Shape& shape) const {
    const ArrayType& values = program_[defined(update.values)];
    expect(gives(program_[defined(update.base)], types, shape) && values.type == types[0] &&
               values.shape.size() == shape.size() && update.start.size() == shape.size() &&
               update.step.size() == shape.size() && std::ranges::count(update.step, 0) == 0,
           "an update takes values of its base's type and rank, and a start and a step for each axis");
    for (const Expr start : update.start)
      expect(graph_.is_size(start) && graph_[start].type == DType::int64, "an update's start is not a size");
  }

  void check(const UpdateAt& update, const std::vector<DType>& types, const Shape& shape) const {
    const ArrayType& values = program_[defined(update.values)];
    expect(gives(program_[defined(update.base)], types, shape) && values.type == types[0] && values.shape.size() == 1 &&
               gives(program_[defined(update.positions)], {DType::int64}, values.shape),
           "an update at positions takes two vectors: int64 positions, and as many values of the base's type");
  }

  void check(const Let& let, const std::vector<DType>& types, const Shape& /*shape*/) {
    expect(types.empty(), "a let gives no array");
    set_once(let.variable, graph_[let.value].type);
  }

  void check(const Check& check, const std::vector<DType>& types, const Shape& /*shape*/) const {
    expect(types.empty() && graph_[check.condition].type == DType::boolean, "a check's condition must be bool");
  }

  void check_size(Expr size) const {
    expect(graph_.is_size(size) && graph_[size].type == DType::int64 && graph_.as_integer(size).value_or(0) >= 0,
           "an extent is negative or not a size");
    check_expressions({size}, 0);
  }

  void check_expressions(const std::vector<Expr>& roots, std::size_t rank) const {
    for (const Expr root : roots) {
      expect(graph_[root].op != Op::loop && graph_[root].loops.empty(), "a value is used outside its loop");
      expect(graph_[root].axes >> rank == 0, "an index is past the array's {} axes", rank);
    }
    for (const Expr expr : post_order(graph_, roots)) {
      const Node& node = graph_[expr];
      check_node(graph_, node);
      if (node.op == Op::variable) {
        expect(node.payload < is_set_.size() && is_set_[node.payload], "a variable is read before it is set");
        expect(program_.variables[node.payload].type == node.type, "a variable is read as another type");
      } else if (node.op == Op::load) {
        const ArrayType& array = program_[defined(node.array())];
        expect(array.type == node.type && array.shape.size() == node.operands.size(),
               "a load does not match the type and rank of array {}", slot(node.array()));
      }
    }
    check_loops(roots);
  }

  void check_loops(const std::vector<Expr>& roots) const {
    std::unordered_map<Expr, const Node*> loops;
    std::unordered_map<Expr, std::size_t> depths;
    const std::vector<Expr> closed = find_all(graph_, roots, Op::loop);
    for (const Expr each : std::views::reverse(closed)) {
      const Node& loop = graph_[each];
      expect(loops.emplace(loop.counter(), &loop).second, "two loops share a counter");
      std::size_t depth = 1;
      for (const Expr outer : loop.loops) depth = std::max(depth, depths[outer] + 1);
      expect(depth <= max_loop_depth, "loops are nested more than {} deep", max_loop_depth);
      depths[loop.counter()] = depth;
      const std::vector<Expr> count = post_order(graph_, graph_[loop.counter()].operands);
      const auto varies = [&](Expr part) {
        const Op op = graph_[part].op;
        return op == Op::index || op == Op::load || op == Op::carried;
      };
      expect(std::ranges::none_of(count, varies), "a loop's count may depend only on variables and counters");
    }
    for (const Expr expr : find_all(graph_, roots, Op::carried)) {
      const Node& carried = graph_[expr];
      const Node& loop = *loops.at(carried.operands[0]);
      expect(carried.payload < loop.slots() && graph_[loop.initial()[carried.payload]].type == carried.type,
             "a carried value does not match a slot of its loop");
    }
  }

  const Program& program_;
  const Graph& graph_;
  std::vector<bool> is_set_;
  std::vector<bool> was_set_;     // Like `is_set_`, but not reset at the end of a region.
  std::vector<bool> is_visible_;  // By definition.
  std::size_t depth_ = 0;
  std::optional<std::size_t> first_in_loop_;
  std::set<std::string> names_;
  std::size_t position_ = 0;
};

}  // namespace

std::optional<std::string> find_fault(const Graph& graph, const Node& node) {
  return catch_fault([&] { check_node(graph, node); });
}

std::optional<std::string> find_fault(const Program& program) {
  return catch_fault([&] { Validator(program).run(); });
}

void validate(const Program& program, std::string_view pass) {
  if (const auto fault = find_fault(program)) bug("{} made an invalid program: {}", pass, *fault);
}

}  // namespace weft::ir
