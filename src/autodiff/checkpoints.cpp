#include "autodiff/checkpoints.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "autodiff/adjoints.hpp"

namespace weft::autodiff {
namespace {

constexpr int step_digits = 4;
// Keeping every state spares running the loop again, but only pays while the tapes stay near the caches.
constexpr double most_bytes_of_all_states = 16 << 20;
constexpr double most_bytes_of_tapes = 256 << 20;

Term quotient(const Term& a, const Term& b) { return apply(Op::floor_div, {a, b}); }
Term remainder_of(const Term& a, const Term& b) { return apply(Op::mod, {a, b}); }

// The element of row `first` that is at the index of a Map of that shape.
Term element_in_row(Builder& builder, ArrayId rows, const Term& first, const Shape& shape) {
  return builder.load(rows, joined({first.expr()}, builder.program.identity(shape)));
}

ArrayId with_row(Builder& builder, ArrayId rows, const Term& first, ArrayId values) {
  const Shape shape = joined({builder.graph.integer(1)}, builder.shape_of(values));
  const Position index = builder.program.identity(shape);
  const ArrayId row = builder.map(shape, builder.load(values, part_of(index, 1, shape.size() - 1)));
  Position start(shape.size(), builder.graph.integer(0));
  start[0] = first.expr();
  return builder.like(rows, ir::Update{rows, row, start, std::vector<std::int64_t>(shape.size(), 1)});
}

// The versions that a carried array goes through, if thin updates make them all. Otherwise none.
std::set<ArrayId> thinly_updated(const ir::Program& program, ArrayId carried, ArrayId yield) {
  std::set<ArrayId> versions{carried};
  for (ArrayId version = yield; versions.insert(version).second;) {
    const auto* const update = std::get_if<ir::Update>(&program.definition_of(version).operation);
    if (update == nullptr || !is_thin(program, program[update->values].shape, update->start, version)) return {};
    version = update->base;
  }
  return versions;
}

// The body's thin views of such arrays, whose shapes are the same in every step.
Arrays reads_to_log(const ir::Program& program, const ir::Loop& loop) {
  std::set<ArrayId> versions;
  for (std::size_t k = 0; k < loop.initial.size(); ++k)
    versions.merge(thinly_updated(program, program.carried_by(loop)[k], loop.body.yields[k]));
  const ir::Graph& graph = program.graph;
  Arrays reads;
  for (const std::size_t place : loop.body.definitions) {
    const ir::Definition& definition = program.definitions[place];
    const auto* const map = std::get_if<ir::Map>(&definition.operation);
    if (map == nullptr || map->values.size() != 1) continue;
    const ir::Node& load = graph[map->values[0]];
    const auto is_picked = [&](Expr position) { return graph[position].axes == 0; };
    const Shape& shape = program[definition.results[0]].shape;
    if (load.op == Op::load && versions.contains(load.array()) && std::ranges::any_of(load.operands, is_picked) &&
        !has_computed_variable(program, shape))
      reads.push_back(definition.results[0]);
  }
  return reads;
}

}  // namespace

Checkpoints::Checkpoints(Builder& builder, std::size_t place)
    : builder_(builder),
      place_(place),
      loop_(std::get<ir::Loop>(builder.definition(place).operation)),
      free_axes_(free_axes_of(builder.program, loop_)),
      can_supersede_(builder.is_in_open_region(place)),
      count_(builder.term(loop_.count)),
      base_(builder.integer(2)),
      logged_(reads_to_log(builder.program, loop_)) {
  for (const ArrayId initial : loop_.initial) largest_.push_back(builder.shape_of(initial));
  const bool has_free_axes = std::ranges::any_of(free_axes_, std::identity());
  if (has_free_axes || builder.graph.as_integer(loop_.stop) != 0) measure();
  record();
}

// Runs the loop with further carried arrays, and gives their last values.
Arrays Checkpoints::run_extended(std::size_t marked, const Arrays& initial, const Extension& next) {
  const std::size_t own = loop_.initial.size();
  const bool supersedes = std::exchange(can_supersede_, false);
  const auto body = [&](const Term& index, const Arrays& carried) {
    Replay replay(builder_, supersedes);
    replay.bind(loop_, index, carried);
    Iteration iteration{replay.copy(loop_.body), replay(loop_.stop).expr()};
    const Arrays further = next(index, part_of(carried, own, initial.size()), replay);
    iteration.yields.insert(iteration.yields.begin() + static_cast<std::ptrdiff_t>(own), further.begin(),
                            further.end());
    return iteration;
  };
  Arrays results = builder_.loop(count_, joined(loop_.initial, initial), free_axes_, body);
  const Arrays further = part_of(results, own, initial.size());
  std::erase_if(results, [&](ArrayId result) { return std::ranges::count(further, result) > 0; });
  if (supersedes) builder_.supersede(place_, marked, results);
  return further;
}

// Finds the number of iterations, and the greatest value of each free extent.
void Checkpoints::measure() {
  const std::size_t marked = builder_.mark();
  const std::size_t own = loop_.initial.size();
  const auto extents_in = [&](const Arrays& state) {
    const Arrays all = with_extents(part_of(state, 0, own));
    return part_of(all, own, all.size() - own);
  };
  const auto next = [&](const Term& index, const Arrays& greatest, const Replay& body) {
    Arrays extents = extents_in(body(loop_.body.yields));
    for (std::size_t k = 0; k < extents.size(); ++k)
      extents[k] = builder_.map({}, apply(Op::maximum, {builder_.element(extents[k]), builder_.element(greatest[k])}));
    return joined(extents, {builder_.map({}, index + 1)});
  };
  const Arrays found =
      run_extended(marked, joined(extents_in(loop_.initial), {builder_.zeros(DType::int64, {})}), next);
  count_ = builder_.let(builder_.element(found.back()));
  auto extent = found.begin();
  for (std::size_t k = 0; k < own; ++k) {
    for (std::size_t axis = 0; axis < largest_[k].size(); ++axis) {
      if ((free_axes_[k] & ir::axis_bit(axis)) != 0)
        largest_[k][axis] = builder_.let(builder_.element(*extent++)).expr();
    }
  }
}

void Checkpoints::choose_base() {
  const Term steps = count_.as(DType::float64) + 1;
  Term bytes = builder_.term(builder_.graph.number(DType::float64, 0));
  for (std::size_t k = 0; k < largest_.size(); ++k) {
    const auto element_size = static_cast<double>(size_of(builder_.type_of(loop_.initial[k])));
    bytes = bytes + builder_.count_of(largest_[k]).as(DType::float64) * element_size;
  }
  const Term square_root = apply(Op::sqrt, {steps});
  const Term cube_root = apply(Op::cbrt, {steps});
  Term base = where(3 * cube_root * bytes <= most_bytes_of_tapes, cube_root, apply(Op::sqrt, {square_root}));
  base = where(2 * square_root * bytes <= most_bytes_of_tapes, square_root, base);
  base = where(steps * bytes <= most_bytes_of_all_states, steps, base);
  base_ = builder_.let(base.as(DType::int64) + 1);
}

void Checkpoints::record() {
  const std::size_t marked = builder_.mark();
  count_ = builder_.let(apply(Op::maximum, {count_, 0}));
  choose_base();
  Term slots = builder_.integer(1);
  Term rest = count_;
  for (int digit = 1; digit < step_digits; ++digit, rest = quotient(rest, base_))
    slots = slots + apply(Op::minimum, {rest, base_ - 1});
  slots = builder_.let(slots + rest);

  const Arrays first = with_extents(loop_.initial);
  largest_.resize(first.size());
  Arrays blank;
  for (const ArrayId array : first)
    blank.push_back(builder_.zeros(builder_.type_of(array), joined({slots.expr()}, largest_[blank.size()])));
  Arrays initial = store(blank, first, builder_.integer(0));
  for (const ArrayId read : logged_)
    initial.push_back(builder_.zeros(builder_.type_of(read), joined({count_.expr()}, builder_.shape_of(read))));

  const auto next = [&](const Term& index, const Arrays& own, const Replay& body) {
    Arrays further = store_if_ancestor(part_of(own, 0, first.size()), body(loop_.body.yields), index + 1, count_);
    for (const ArrayId read : logged_) further.push_back(with_row(builder_, own[further.size()], index, body(read)));
    return further;
  };
  const Arrays filled = run_extended(marked, initial, next);
  tapes_ = part_of(filled, 0, first.size());
  logs_ = part_of(filled, first.size(), logged_.size());
}

// The carried arrays, and then their free extents.
Arrays Checkpoints::with_extents(Arrays state) {
  state.resize(loop_.initial.size());
  for (std::size_t k = 0; k < free_axes_.size(); ++k) {
    for (std::size_t axis = 0; const Expr extent : builder_.shape_of(state[k])) {
      if ((free_axes_[k] & ir::axis_bit(axis++)) != 0) state.push_back(builder_.map({}, builder_.term(extent)));
    }
  }
  return state;
}

Term Checkpoints::slot_of(const Term& step) {
  Term sum = builder_.integer(0);
  Term rest = step;
  for (int digit = 1; digit < step_digits; ++digit, rest = quotient(rest, base_)) sum = sum + remainder_of(rest, base_);
  return builder_.let(sum + rest);
}

Arrays Checkpoints::store(const Arrays& tapes, const Arrays& state, const Term& slot) {
  Arrays stored;
  for (const ArrayId tape : tapes) stored.push_back(with_row(builder_, tape, slot, state[stored.size()]));
  return stored;
}

Arrays Checkpoints::store_if_ancestor(const Arrays& tapes, const Arrays& state, const Term& step, const Term& wanted) {
  // Its digits are those of the wanted step down to some place, and after the next they are 0.
  const Term high = quotient(step, base_);
  const Term higher = quotient(high, base_);
  const Term wanted_high = quotient(wanted, base_);
  const Term wanted_higher = quotient(wanted_high, base_);
  const Term by_third =
      (quotient(higher, base_) == quotient(wanted_higher, base_)) | (remainder_of(higher, base_) == 0);
  const Term by_second = (higher == wanted_higher) | ((remainder_of(high, base_) == 0) & by_third);
  const Term is_ancestor = (high == wanted_high) | ((remainder_of(step, base_) == 0) & by_second);
  return builder_.branch(is_ancestor, [&](std::size_t arm) {
    return arm == 0 ? store(tapes, with_extents(state), slot_of(step)) : tapes;
  });
}

Arrays Checkpoints::state(const Arrays& tapes, const Term& step) {
  const Term slot = slot_of(step);
  Arrays arrays;
  for (std::size_t k = 0, extent = free_axes_.size(); k < free_axes_.size(); ++k) {
    Shape shape = largest_[k];
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if ((free_axes_[k] & ir::axis_bit(axis)) != 0)
        shape[axis] = builder_.let(builder_.load(tapes[extent++], {slot.expr()})).expr();
    }
    arrays.push_back(builder_.map(shape, element_in_row(builder_, tapes[k], slot, shape)));
  }
  return arrays;
}

Arrays Checkpoints::rewind(const Arrays& tapes, const Term& step) {
  const Term later = step + 1;
  const auto run_on = [&] {
    const Term high = quotient(later, base_);
    const Term upper = where(remainder_of(quotient(high, base_), base_) == 0, base_ * base_, base_);
    const Term parent = builder_.let(later - base_ * where(remainder_of(high, base_) == 0, upper, 1));
    const auto body = [&](const Term& index, const Arrays& carried) {
      Replay replay(builder_);
      replay.bind(loop_, parent + index, carried);
      const Arrays next = part_of(replay.copy(loop_.body), 0, free_axes_.size());
      use_logs(replay, parent + index);
      const Arrays own = part_of(carried, next.size(), tapes.size());
      return Iteration{joined(next, store_if_ancestor(own, next, parent + index + 1, step))};
    };
    const Arrays results = builder_.loop(step - parent, joined(state(tapes, parent), tapes), free_axes_, body);
    return part_of(results, free_axes_.size(), tapes.size());
  };
  return builder_.branch(remainder_of(later, base_) == 0, [&](std::size_t arm) { return arm == 0 ? run_on() : tapes; });
}

void Checkpoints::use_logs(const Replay& replay, const Term& step) {
  ir::Program& program = builder_.program;
  for (std::size_t k = 0; k < logs_.size(); ++k) {
    const ArrayId read = replay(logged_[k]);
    const Term logged = element_in_row(builder_, logs_[k], step, builder_.shape_of(read));
    program.definitions[program.definer[slot(read)]].operation = ir::Map{{logged.expr()}};
  }
}

}  // namespace weft::autodiff
