#include "runtime/update.hpp"

#include <algorithm>

#include "base/dtype.hpp"
#include "base/memory.hpp"

namespace weft::runtime {
namespace {

// Copies dense values into a strided window, one axis for each level of recursion. Returns the end of the values.
template <class T>
const T* write_window(const T* values, T* target, std::span<const std::int64_t> extents,
                      std::span<const std::int64_t> strides) {
  if (extents.empty()) return *target = *values, values + 1;
  if (extents.size() == 1 && strides[0] == 1) return std::copy_n(values, extents[0], target), values + extents[0];
  for (std::int64_t k = 0; k < extents[0]; ++k)
    values = write_window(values, target + k * strides[0], extents.subspan(1), strides.subspan(1));
  return values;
}

template <class T>
void apply(const ir::Update& update, const ir::Graph& graph, const ir::Frame& frame, const ir::StoredArray& result) {
  const std::span<const std::int64_t> extents = std::span(frame[update.values].extents).first(update.start.size());
  if (std::ranges::count(extents, 0) > 0) return;
  T* target = reinterpret_cast<T*>(result.data);
  ir::Point strides{};
  std::int64_t dense = 1;
  for (std::size_t axis = extents.size(); axis-- > 0; dense *= result.extents.at(axis)) {
    target += ir::evaluate_size(graph, update.start[axis], frame) * dense;
    strides.at(axis) = extents[axis] > 1 ? update.step[axis] * dense : 0;
  }
  write_window(reinterpret_cast<const T*>(frame[update.values].data), target, extents, strides);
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

void update_in_place(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame) {
  const ir::ArrayType& array = program[kernel.results[0]];
  const ir::StoredArray& result = frame[kernel.results[0]];
  with_type(array.type, [&]<class T>(T) {
    if (const auto* update = std::get_if<ir::Update>(&kernel.collective))
      return apply<T>(*update, program.graph, frame, result);
    const std::int64_t count = element_count(array.type, std::span(result.extents).first(array.shape.size()));
    apply(std::get<ir::UpdateAt>(kernel.collective), frame, std::span(reinterpret_cast<T*>(result.data), count));
  });
}

}  // namespace weft::runtime
