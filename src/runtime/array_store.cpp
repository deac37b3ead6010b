#include "runtime/array_store.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"

namespace weft::runtime {

void ArrayStore::measure(ir::ArrayId array) {
  frame_.arrays[slot(array)].extents = ir::evaluate_shape(program_.graph, program_[array].shape, frame_);
}

std::span<const std::int64_t> ArrayStore::extents_of(ir::ArrayId array) const {
  return std::span(frame_[array].extents).first(program_[array].shape.size());
}

std::size_t ArrayStore::bytes_in(ir::ArrayId array) const {
  return element_count(program_[array].type, extents_of(array)) * size_of(program_[array].type);
}

std::size_t ArrayStore::room_for(ir::ArrayId array) const {
  return runtime::room_for(program_[array].type, extents_of(array));
}

void ArrayStore::hand_over(std::span<const ir::ArrayId> to, std::span<const ir::ArrayId> from) {
  in_transit_.clear();
  for (const ir::ArrayId array : from) in_transit_.push_back(frame_[array]);
  for (std::size_t k = 0; k < to.size(); ++k) {
    frame_.arrays[slot(to[k])] = in_transit_[k];
    set_free_extents(program_, to[k], in_transit_[k].extents, frame_);
  }
}

// A computed extent that is not free has that value already.
void set_free_extents(const ir::Program& program, ir::ArrayId array, std::span<const std::int64_t> extents,
                      ir::Frame& frame) {
  const ir::Shape& shape = program[array].shape;
  for (std::size_t axis = 0; axis < std::min(shape.size(), extents.size()); ++axis) {
    const ir::Node& extent = program.graph[shape[axis]];
    if (extent.op == ir::Op::variable && program.variables[extent.payload].kind == ir::Variable::Kind::computed)
      frame.variables[extent.payload] = ir::to_bits(extents[axis]);
  }
}

void ArrayStore::set_length(ir::ArrayId array, std::int64_t rows) {
  frame_.variables.at(program_.graph[program_[array].shape[0]].payload) = ir::to_bits(rows);
  measure(array);
}

void ArrayStore::start_with_no_rows(ir::ArrayId array) {
  set_length(array, 0);
  provide_memory(array);
}

void ArrayStore::renew(ir::ArrayId array, std::span<const std::int64_t> extents) {
  set_free_extents(program_, array, extents, frame_);
  measure(array);
  if (!std::ranges::equal(extents, extents_of(array)))
    refuse("a loop carries an array of the shape {}, and is given {}", format_extents(extents_of(array)),
           format_extents(extents));
  release({&array, 1});
  provide_memory(array);
}

void PooledStore::provide_memory(ir::ArrayId array) { frame().arrays[slot(array)].data = pool_.take(room_for(array)); }

void PooledStore::release(std::span<const ir::ArrayId> arrays) {
  for (const ir::ArrayId array : arrays) pool_.give_back(frame()[array].data);
}

void PooledStore::copy(ir::ArrayId to, ir::ArrayId from) {
  measure(to);
  provide_memory(to);
  pool_.memory().copy(frame()[to].data, 0, frame()[from].data, bytes_in(to));
}

void PooledStore::append(ir::ArrayId onto, ir::ArrayId rows) {
  std::byte*& data = frame().arrays[slot(onto)].data;
  const std::size_t used = bytes_in(onto);
  data = pool_.grow(data, used, used + bytes_in(rows));
  pool_.memory().copy(data, used, frame()[rows].data, bytes_in(rows));
  set_length(onto, frame()[onto].extents[0] + frame()[rows].extents[0]);
}

std::size_t room_for(DType type, std::span<const std::int64_t> extents) {
  const std::size_t after = std::ranges::find(std::views::reverse(extents), 0) - extents.rbegin();
  return element_count(type, extents.last(after)) * size_of(type);
}

}  // namespace weft::runtime
