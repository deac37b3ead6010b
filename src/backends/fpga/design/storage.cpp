#include "backends/fpga/design/storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace weft::fpga {
namespace {

// A block starts at a multiple of the most banks that a memory has.
constexpr std::int64_t block_alignment = 32;
constexpr std::int64_t all_rows = std::int64_t{1} << 40;
constexpr std::int64_t too_many_elements = std::int64_t{1} << 31;

}  // namespace

Storage::Storage(Assembler& code, Design& design)
    : code_(code), design_(design), top_(code.variable()), place_(is_on_ring() ? code.variable() : code.number(0)) {
  if (is_on_ring()) design.place = design.program.variable_of(place_);
}

Assembler::Exprs Storage::extents_of(Arrays arrays) const {
  Assembler::Exprs extents;
  for (const ir::ArrayId array : arrays) std::ranges::copy(shape_of(array), std::back_inserter(extents));
  return extents;
}

const Storage::Block& Storage::block_of(ir::ArrayId array) {
  if (!blocks_.contains(array)) blocks_.emplace(array, Block{code_.variable(), code_.variable()});
  return blocks_.at(array);
}

void Storage::provide(ir::ArrayId array, std::int64_t skew) {
  const ir::Shape shape = shape_of(array);
  const auto is_alike = [&](ir::ArrayId other) { return other != array && shape_of(other) == shape; };
  if (const auto heir = std::ranges::find_if(released_, is_alike); heir != released_.end()) {
    swap({&array, 1}, {&*heir, 1});
    released_.erase(heir);
  }
  // The count saturates, so that no shape can wrap round to a small one.
  Value count = code_.number(1);
  for (const ir::Expr extent : shape)
    count = lesser(count, too_many_elements) * lesser(code_.value(extent), too_many_elements);
  reserve(array, count, skew);
  if (is_on_ring()) code_.assign(block_of(array).valid, code_.number(all_rows));
  never_split_.insert(array);
}

ir::ArrayId Storage::scratch(DType type, const ir::Shape& shape) {
  const ir::ArrayId array = scratch_.emplace_back(code_.declare(type, shape));
  provide(array);
  return array;
}

// A block that grows is at least doubled, which bounds the room that is lost.
void Storage::reserve(ir::ArrayId array, Value count, std::int64_t skew) {
  const Value address = code_.address_of(array);
  const Value capacity = block_of(array).capacity;
  skew %= block_alignment;
  const Value needed = code_.hold((count + (skew + block_alignment - 1)) & -block_alignment);
  code_.when(capacity < needed, [&] {
    code_.assign(capacity, greater(needed, capacity + capacity));
    code_.assign_all({address, top_}, {top_, top_ + capacity});
    const std::string message = fmt::format(
        "the arrays need room for {{}} elements or more, but the FPGA's memory holds {}; raise WEFT_FPGA_MEMORY, or an "
        "export's --depth",
        design_.chip.memory);
    code_.check({{ir::Severity::failure, top_ <= design_.chip.memory, message, {top_}}});
  });
  code_.assign(address, (address & -block_alignment) + skew);
}

// The blocks that are displaced go to the arrays that are left without one.
void Storage::swap(Arrays to, Arrays from) {
  std::vector takers(to.begin(), to.end());
  std::vector givers(from.begin(), from.end());
  std::ranges::copy_if(from, std::back_inserter(takers),
                       [&](ir::ArrayId each) { return std::ranges::count(to, each) == 0; });
  std::ranges::copy_if(to, std::back_inserter(givers),
                       [&](ir::ArrayId each) { return std::ranges::count(from, each) == 0; });
  const auto fields_of = [&](Arrays arrays) {
    Assembler::Exprs fields;
    for (const ir::ArrayId array : arrays) {
      fields.insert(fields.end(), {code_.address_of(array), block_of(array).capacity});
      if (is_on_ring()) fields.push_back(block_of(array).valid);
    }
    return fields;
  };
  code_.assign_all(fields_of(takers), fields_of(givers));
}

void Storage::hand_over(Arrays to, Arrays from) {
  const ir::Program& program = design_.program;
  const Assembler::Exprs own = extents_of(to);
  const Assembler::Exprs given = extents_of(from);
  Assembler::Exprs free;
  Assembler::Exprs values;
  for (std::size_t k = 0; k < own.size(); ++k) {
    const ir::Node& extent = program.graph[own[k]];
    if (extent.op != ir::Op::variable || program.variables[extent.payload].kind != ir::Variable::Kind::computed)
      continue;
    free.push_back(own[k]);
    values.push_back(given[k]);
  }
  code_.assign_all(free, values);
  swap(to, from);
  for (const ir::ArrayId array : to) never_split_.erase(array);
}

void Storage::end_step(Arrays last_uses) {
  std::ranges::copy_if(last_uses, std::back_inserter(released_),
                       [&](ir::ArrayId array) { return blocks_.contains(array); });
  std::ranges::copy(std::exchange(scratch_, {}), std::back_inserter(released_));
}

void Storage::within_block(const Assembler::Body& body) {
  const std::vector<ir::ArrayId> outside = std::exchange(released_, {});
  body();
  released_ = outside;
}

void Storage::transfer(Unit unit, ir::ArrayId array) {
  code_.when(count_of(array) > 0, [&] {
    const Value size = code_.number(std::countr_zero(size_of(type_of(array))));
    code_.set_arguments(0, {code_.address_of(array), count_of(array), size});
    code_.run(ir::slot(unit));
  });
}

void Storage::receive(Arrays arrays) {
  if (arrays.empty()) return;
  for (const ir::ArrayId array : arrays) provide(array);
  code_.ask({request::Receive{{arrays.begin(), arrays.end()}}});
  for (const ir::ArrayId array : arrays) transfer(Unit::receive, array);
}

void Storage::receive_again(ir::ArrayId array) {
  const bool may_be_split = !never_split_.contains(array);
  within_block([&] { receive({&array, 1}); });
  if (may_be_split) never_split_.erase(array);
}

void Storage::send(ir::ArrayId array) {
  share(array);
  code_.ask({request::Send{array}}, shape_of(array));
  code_.when(equal(place_, 0), [&] { transfer(Unit::send, array); });
}

Rows Storage::own_rows(ir::Expr extent) const {
  const auto boundary = [&](Value place) { return code_.hold(code_.value(extent) * place / design_.chip.ring); };
  return {boundary(place_), boundary(place_ + 1)};
}

void Storage::set_only_own_rows_valid(ir::ArrayId array) {
  code_.assign(block_of(array).valid, code_.number(0));
  never_split_.erase(array);
}

void Storage::copy_validity(ir::ArrayId to, ir::ArrayId from) {
  if (!is_on_ring() || never_split_.contains(from)) return;
  code_.assign(block_of(to).valid, block_of(from).valid);
  never_split_.erase(to);
}

// An input has no block until the start of the run is written, and is whole.
void Storage::share(ir::ArrayId array, std::optional<ir::Expr> halo) {
  if (!is_on_ring() || !blocks_.contains(array) || never_split_.contains(array) || shape_of(array).empty() ||
      (halo && design_.program.graph.as_integer(*halo) == 0))
    return;
  if (const Exchange exchange{array, halo}; std::ranges::count(design_.exchanges, exchange) == 0)
    design_.exchanges.push_back(exchange);
  const Value valid = block_of(array).valid;
  const Value wanted = halo ? code_.hold(lesser(code_.value(*halo), all_rows)) : code_.number(all_rows);
  code_.when((valid < wanted) & (count_of(array) > 0), [&] {
    const Value rows = code_.value(shape_of(array)[0]);
    const Value of_others = code_.hold(rows - rows / design_.chip.ring);
    const Value takes_all = halo ? code_.hold(wanted + wanted >= of_others) : code_.truth(true);
    pass_round(array, choice(takes_all, of_others, wanted), true);
    code_.when(~takes_all, [&] { pass_round(array, wanted, false); });
    code_.assign(valid, choice(takes_all, code_.number(all_rows), wanted));
  });
}

void Storage::pass_round(ir::ArrayId array, Value rows, bool is_forwards) {
  const ir::Shape shape = shape_of(array);
  const Value width = code_.product(std::span(shape).subspan(1));
  const Value size = width * shape[0];
  const Rows own = own_rows(shape[0]);
  const Value begin = width * own.begin;
  const Value end = width * own.end;
  const Value low = code_.address_of(array);
  const auto before = [&](Value offset) { return low + choice(equal(offset, 0), size, offset) - 1; };
  const auto from = [&](Value offset) { return low + choice(unequal(offset, size), offset, 0); };
  code_.set_arguments(0, {code_.truth(is_forwards), low, low + size - 1, is_forwards ? before(end) : from(begin),
                          is_forwards ? before(begin) : from(end), end - begin, width * rows});
  code_.run(ir::slot(Unit::exchange));
}

void Storage::clear() {
  code_.assign(top_, code_.number(0));
  for (const auto& [array, block] : blocks_) code_.assign(block.capacity, code_.number(0));
}

}  // namespace weft::fpga
