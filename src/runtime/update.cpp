#include "runtime/update.hpp"

#include <algorithm>

#include "base/dtype.hpp"
#include "base/memory.hpp"

namespace weft::runtime {
namespace {

// One axis for each level of recursion. Returns the end of the values.
template <class T>
const T* write_axes(const T* values, T* target, std::span<const std::int64_t> extents, const std::int64_t* strides) {
  const std::int64_t count = extents[0];
  const std::int64_t stride = strides[0];
  if (extents.size() > 1) {
    for (std::int64_t k = 0; k < count; ++k)
      values = write_axes(values, target + k * stride, extents.subspan(1), strides + 1);
    return values;
  }
  if (stride == 1) return std::copy_n(values, count, target), values + count;
  for (std::int64_t k = 0; k < count; ++k) target[k * stride] = values[k];
  return values + count;
}

template <class T>
void apply(const ir::UpdateAt& update, const ir::Frame& frame, std::span<T> result) {
  const auto* const positions = reinterpret_cast<const std::uint64_t*>(frame[update.positions].data);
  const auto* const values = reinterpret_cast<const T*>(frame[update.values].data);
  for (std::int64_t k = 0; k < frame[update.values].extents[0]; ++k) {
    if (positions[k] < result.size()) result[positions[k]] = values[k];
  }
}

}  // namespace

Destination destination_of(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame,
                           const ir::Point& extents) {
  const auto& update = std::get<ir::Update>(kernel.collective);
  const ir::StoredArray& result = frame[kernel.results[0]];
  const auto element_size = static_cast<std::int64_t>(size_of(program[update.base].type));
  Destination destination{result.data, {}};
  std::int64_t dense = 1;
  for (std::size_t axis = update.start.size(); axis-- > 0; dense *= result.extents.at(axis)) {
    destination.data += ir::evaluate_size(program.graph, update.start[axis], frame) * dense * element_size;
    destination.strides.at(axis) = extents.at(axis) > 1 ? update.step[axis] * dense : dense;
  }
  return destination;
}

void write_values(DType type, const std::byte* values, std::span<const std::int64_t> extents, const Destination& to) {
  // Axes that follow one another in memory are merged, and those of extent 1 dropped.
  ir::Point counts{1};
  ir::Point strides{};
  std::size_t last = 0;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    const bool merges = counts.at(last) == 1 || strides.at(last) == extents[axis] * to.strides.at(axis);
    if (!merges) counts.at(++last) = 1;
    counts.at(last) *= extents[axis];
    strides.at(last) = to.strides.at(axis);
  }
  with_type(type, [&]<class T>(T) {
    write_axes(reinterpret_cast<const T*>(values), reinterpret_cast<T*>(to.data), std::span(counts).first(last + 1),
               strides.data());
  });
}

void update_in_place(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame) {
  const ir::ArrayType& array = program[kernel.results[0]];
  if (const auto* update = std::get_if<ir::Update>(&kernel.collective)) {
    const ir::StoredArray& values = frame[update->values];
    const std::span<const std::int64_t> extents = std::span(values.extents).first(array.shape.size());
    if (std::ranges::count(extents, 0) == 0)
      write_values(array.type, values.data, extents, destination_of(program, kernel, frame, values.extents));
    return;
  }
  const ir::StoredArray& result = frame[kernel.results[0]];
  const std::int64_t count = element_count(array.type, std::span(result.extents).first(array.shape.size()));
  with_type(array.type, [&]<class T>(T) {
    apply(std::get<ir::UpdateAt>(kernel.collective), frame, std::span(reinterpret_cast<T*>(result.data), count));
  });
}

}  // namespace weft::runtime
