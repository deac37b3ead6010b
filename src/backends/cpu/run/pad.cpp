#include "backends/cpu/run/pad.hpp"

#include <cstring>

#include "ir/edges.hpp"

namespace weft::cpu {
namespace {

// Consecutive positions of a window whose elements are `step` apart in the array: 1, 0 or -1.
struct Run {
  std::optional<std::int64_t> first;  // Nothing for zeros.
  std::int64_t step;
  std::int64_t length;
};

Run run_at(std::int64_t position, std::int64_t limit, Edge edge, std::int64_t extent) {
  const std::optional<std::int64_t> first = ir::resolve_edge(edge, position, extent);
  const bool repeats = !first || (edge == Edge::mirror && extent == 1) || (edge == Edge::clamp && first != position);
  if (repeats) return {first, 0, position < 0 ? std::min(limit, -position) : limit};
  const bool backwards = edge == Edge::mirror && ir::resolve_edge(edge, position + 1, extent) < first;
  return {first, backwards ? -1 : 1, std::min(limit, backwards ? *first + 1 : extent - *first)};
}

template <std::size_t size>
void copy_units(std::byte* to, const std::byte* from, std::int64_t step, std::int64_t count, std::size_t unit) {
  const auto bytes = static_cast<std::int64_t>(size != 0 ? size : unit);
  for (std::int64_t k = 0; k < count; ++k) std::memcpy(to + k * bytes, from + k * step * bytes, bytes);
}

class Padder {
 public:
  Padder(const PadSource& source, const Box& window) : source_(source), window_(window) {
    auto bytes = static_cast<std::int64_t>(source.element_size);
    for (std::size_t axis = source.windows.size(); axis-- > 0; bytes *= window[axis].length())
      to_strides_[axis] = bytes;
  }

  // Copies `rows` sub-arrays, `from_stride` bytes apart, so that a narrow border works out its runs once for all.
  void copy(std::size_t axis, std::byte* to, const std::byte* from, std::int64_t rows, std::int64_t from_stride) const {
    const Span span = window_[axis];
    const std::int64_t extent = source_.extents[axis];
    const std::int64_t stride = source_.held.strides[axis] * static_cast<std::int64_t>(source_.element_size);
    const std::int64_t unit = to_strides_[axis];
    for (std::int64_t done = 0; done < span.length();) {
      const Run run =
          run_at(span.begin + done, span.length() - done, source_.windows[axis].edge.value_or(Edge::zero), extent);
      const std::int64_t offset = source_.held.place_of(axis, run.first.value_or(0), extent) * stride;
      for (std::int64_t row = 0; row < rows; ++row) {
        std::byte* const target = to + (row * span.length() + done) * unit;
        if (!run.first) {
          std::memset(target, 0, run.length * unit);
        } else if (axis == source_.run_axis) {
          copy_run(run, target, from + row * from_stride + offset, unit);
        } else {
          copy(axis + 1, target, from + row * from_stride + offset, run.length, run.step * stride);
        }
      }
      done += run.length;
    }
  }

 private:
  static void copy_run(const Run& run, std::byte* to, const std::byte* from, std::int64_t unit) {
    if (run.step == 1) {
      std::memcpy(to, from, run.length * unit);
    } else {
      (unit == 4   ? copy_units<4>
       : unit == 8 ? copy_units<8>
       : unit == 1 ? copy_units<1>
                   : copy_units<0>)(to, from, run.step, run.length, unit);
    }
  }

  const PadSource& source_;
  const Box& window_;
  Point to_strides_{};  // In bytes.
};

}  // namespace

void copy_padded(const PadSource& source, const Box& window, std::byte* destination) {
  Padder(source, window).copy(0, destination, source.held.data, 1, 0);
}

}  // namespace weft::cpu
