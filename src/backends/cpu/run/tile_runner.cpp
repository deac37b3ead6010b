#include "backends/cpu/run/tile_runner.hpp"

#include <atomic>
#include <bit>
#include <utility>

#include "backends/cpu/run/pad.hpp"
#include "base/memory.hpp"

namespace weft::cpu {
namespace {

using compiler::innermost;
using compiler::Window;

// Staged rows of this length or more begin and end on a vector, and are padded to avoid cache-set conflicts.
constexpr std::int64_t min_aligned_row = 256;

Span aligned(Span arc, std::int64_t extent) {
  const std::int64_t lap = arc.end > extent ? extent : 0;
  const Span wider{arc.begin - arc.begin % staged_row_alignment,
                   lap + std::min(round_up(arc.end - lap, staged_row_alignment), extent)};
  return wider.length() >= extent ? Span{0, extent} : wider;
}

bool passes_an_edge(const AccessGeometry& access, const Box& window) {
  for (std::size_t axis = 0; axis < access.access->windows.size(); ++axis) {
    if (access.access->windows[axis].edge && (window[axis].begin < 0 || window[axis].end > access.extents[axis]))
      return true;
  }
  return false;
}

template <class T>
void grow_to(std::vector<T>& items, std::size_t count) {
  if (items.size() < count) items.resize(count);
}

// Streaming stores are not ordered with the release that ends a task.
void finish_streaming() {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

}  // namespace

std::byte* TileRunner::Scratch::reserve(std::size_t bytes) {
  if (bytes > size_ || !data_) {
    data_.reset();
    data_ = allocate(bytes + bytes / 8);
    size_ = bytes + bytes / 8;
  }
  return data_.get();
}

const std::byte* TileRunner::run(const Geometry& geometry, const Box& tile, const Stores& stores) {
  geometry_ = &geometry;
  stores_ = stores;
  const std::size_t last = geometry.stages.size() - 1;
  grow_to(states_, last + 1);
  grow_to(slots_, geometry.compiled.slot_element_sizes.size());
  for (std::size_t stage = 0; stage < last; ++stage) {
    states_[stage].is_needed = false;
    for (std::vector<Span>& spans : states_[stage].needs) spans.clear();
  }
  states_[last].arcs = tile;
  states_[last].is_needed = true;

  for (std::size_t stage = last + 1; stage-- > 0;) {
    if (stage != last) find_arcs(stage);
    if (states_[stage].is_needed) note_needs(stage);
  }
  for (std::size_t stage = 0; stage <= last; ++stage) {
    hold_results(stage);
    Box box;
    if (states_[stage].is_needed) compute_pieces(stage, box, 0);
  }
  if (stores.streams) finish_streaming();
  return states_[last].results[0].data;
}

const std::byte* TileRunner::sum(const Geometry& geometry, const Box& tile, const Box& totals) {
  const std::size_t rank = geometry.root().rank;
  Point lengths{};
  for (std::size_t axis = 0; axis < rank; ++axis) lengths[axis] = totals[axis].length();
  Held held{.strides = dense_strides(lengths, rank)};
  const std::int64_t masked_lanes = geometry.compiled.stages.back().signature.layout.lanes;
  const std::size_t bytes = (held.strides[0] * lengths[0] + masked_lanes) * sizeof(double);
  std::byte* const memory = totals_.reserve(bytes);
  std::fill_n(memory, bytes, std::byte{});
  // Position 0 may be far outside the memory, so its address is computed as an integer.
  auto origin = std::bit_cast<std::uintptr_t>(memory);
  for (std::size_t axis = 0; axis < rank; ++axis) origin -= totals[axis].begin * held.strides[axis] * sizeof(double);
  held.data = std::bit_cast<std::byte*>(origin);
  run(geometry, tile, {.window = &held});
  return memory;
}

void TileRunner::find_arcs(std::size_t stage) {
  StageState& state = states_[stage];
  const StageGeometry& geometry = geometry_->stages[stage];
  for (int axis = 0; axis < static_cast<int>(geometry.rank); ++axis) {
    Span& arc = state.arcs[axis];
    arc = covering_arc(state.needs[axis], geometry.extents[axis]);
    const bool is_row = axis == innermost(geometry_->compiled.stages[stage].long_axes);
    if (is_row && arc.length() >= min_aligned_row) arc = aligned(arc, geometry.extents[axis]);
    state.is_needed = state.is_needed && arc.length() > 0;
  }
}

void TileRunner::note_needs(std::size_t stage) {
  const StageGeometry& geometry = geometry_->stages[stage];
  for (std::size_t which = 0; which < geometry.accesses.size(); ++which) {
    const auto& source = geometry_->compiled.stages[stage].sources[which];
    if (!source) continue;
    const AccessGeometry& access = geometry.accesses[which];
    StageState& producer = states_[source->stage];
    producer.is_needed = true;
    for (std::size_t axis = 0; axis < access.access->windows.size(); ++axis) {
      const Window& window = access.access->windows[axis];
      const auto pieces = window.axis == Window::no_axis
                              ? std::array{Span{0, 1}, Span{}}
                              : pieces_of(states_[stage].arcs[window.axis], geometry.extents[window.axis]);
      for (const Span piece : pieces) {
        if (piece.length() > 0)
          add_elements_read(access.window(axis, piece), window.edge, access.extents[axis], producer.needs[axis]);
      }
    }
  }
}

void TileRunner::hold_results(std::size_t stage) {
  const CompiledKernel& compiled = geometry_->compiled;
  const std::vector<ir::ArrayId>& arrays = compiled.kernel.stages[stage].results;
  const std::vector<std::size_t>& slots = compiled.stages[stage].slots;
  StageState& state = states_[stage];
  state.results.resize(arrays.size());
  if (slots.empty()) {
    std::ranges::transform(arrays, state.results.begin(), [&](ir::ArrayId array) { return geometry_->held(array); });
    return;
  }

  const bool is_staged = stage + 1 < compiled.stages.size();
  if (!is_staged && stores_.window != nullptr) {
    state.results[0] = *stores_.window;
    return;
  }

  Held held;
  std::int64_t size = 1;
  for (int axis = static_cast<int>(geometry_->stages[stage].rank); axis-- > 0;) {
    held.start[axis] = state.arcs[axis].begin;
    held.strides[axis] = size;
    size *= state.arcs[axis].length();
    if (is_staged && axis == innermost(compiled.stages[stage].long_axes) && size >= min_aligned_row) {
      size = (ceil_divide(size, staged_row_alignment) | 1) * staged_row_alignment;
    }
  }
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    held.data = slots_[slots[k]].reserve(size * compiled.slot_element_sizes[slots[k]]);
    state.results[k] = held;
  }
}

void TileRunner::compute_pieces(std::size_t stage, Box& box, std::size_t axis) {
  const StageGeometry& geometry = geometry_->stages[stage];
  if (axis == geometry.rank) return compute(stage, box);
  for (const Span piece : pieces_of(states_[stage].arcs[axis], geometry.extents[axis])) {
    box[axis] = piece;
    if (piece.length() > 0) compute_pieces(stage, box, axis + 1);
  }
}

// Peels the borders off, axis by axis, in whole blocks.
void TileRunner::compute(std::size_t stage, Box box) {
  const StageGeometry& geometry = geometry_->stages[stage];
  const CompiledStage& compiled = geometry_->compiled.stages[stage];
  const Layout& layout = compiled.signature.layout;
  for (int axis = 0; axis < static_cast<int>(geometry.rank); ++axis) {
    const Span whole = box[axis];
    Span inner = intersect(whole, geometry.interior[axis]);
    if (inner == whole || inner.length() == 0 || (compiled.long_axes & ir::axis_bit(axis)) == 0) continue;
    const int block = layout.granule(axis, compiled.long_axes);
    inner.begin = whole.begin + round_up(inner.begin - whole.begin, block);
    if (inner.end != whole.end) inner.end = inner.begin + inner.length() / block * block;
    if (inner.length() < 2 * std::int64_t{block}) continue;
    for (const Span border : {Span{whole.begin, inner.begin}, Span{inner.end, whole.end}}) {
      box[axis] = border;
      if (border.length() > 0) call(stage, box);
    }
    box[axis] = inner;
  }
  call(stage, box);
}

void TileRunner::call(std::size_t stage, const Box& box) {
  const StageGeometry& geometry = geometry_->stages[stage];
  const CompiledKernel& kernel = geometry_->compiled;
  const Signature& signature = kernel.stages[stage].signature;
  grow_to(arguments_, signature.size);
  grow_to(pads_, geometry.accesses.size());

  arguments_[Signature::streaming] = stores_.streams ? 1 : 0;
  for (std::size_t axis = 0; axis < geometry.rank; ++axis) {
    arguments_[Signature::begin(axis)] = box[axis].begin;
    arguments_[Signature::end(axis)] = box[axis].end;
  }
  for (std::size_t which = 0; which < geometry.accesses.size(); ++which) pass_access(stage, which, box);
  for (std::size_t k = 0; k < states_[stage].results.size(); ++k) {
    pass_operand(signature.operands[geometry.accesses.size() + k], states_[stage].results[k], box, geometry.extents,
                 geometry.rank, size_of(kernel.program[kernel.kernel.stages[stage].results[k]].type));
  }
  std::size_t place = signature.size - signature.variables.size();
  for (const ir::VariableId variable : signature.variables) {
    arguments_[place++] = ir::from_bits<std::int64_t>(geometry_->frame.variables[slot(variable)]);
  }
  merge_axes(stage);
  kernel.stages[stage].function(arguments_.data());
}

void TileRunner::pass_access(std::size_t stage, std::size_t which, const Box& box) {
  const AccessGeometry& access = geometry_->stages[stage].accesses[which];
  const CompiledStage& compiled = geometry_->compiled.stages[stage];
  const std::span<const Window> windows = access.access->windows;
  const auto& source = compiled.sources[which];
  Held held = source ? states_[source->stage].results[source->result] : geometry_->held(access.access->array);

  const Box window = access.window(box);
  if (passes_an_edge(access, window)) {
    Held padded;
    Point lengths{};
    for (std::size_t axis = 0; axis < windows.size(); ++axis) {
      padded.start[axis] = window[axis].begin;
      lengths[axis] = window[axis].length();
    }
    const std::int64_t count = element_count(DType::float64, std::span(lengths).first(windows.size()));
    padded.strides = dense_strides(lengths, windows.size());
    padded.data = pads_[which].reserve(count * access.element_size);
    if (count > 0)
      copy_padded(
          {held, access.extents, windows, static_cast<std::size_t>(innermost(access.long_axes)), access.element_size},
          window, padded.data);
    held = padded;
  }
  pass_operand(compiled.signature.operands[which], held, window, access.extents, windows.size(), access.element_size);
}

// Passes the address of position 0, and the strides. The box must not straddle the wrap of a held arc. Position 0 may
// be far outside the memory, so the address is computed as an integer.
void TileRunner::pass_operand(std::size_t place, const Held& held, const Box& box, const Point& extents,
                              std::size_t rank, std::size_t element_size) {
  auto origin = reinterpret_cast<std::uintptr_t>(held.data);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t inside = std::max(box[axis].begin, std::min<std::int64_t>(held.start[axis], 0));
    origin += static_cast<std::uintptr_t>(held.place_of(axis, inside, extents[axis]) - inside) * held.strides[axis] *
              element_size;
    arguments_[place + 1 + axis] = held.strides[axis];
  }
  arguments_[place] = static_cast<std::int64_t>(origin);
}

// Where the box takes an inner axis whole and memory is dense across it, position (i, j) is also (0, i * extent + j).
void TileRunner::merge_axes(std::size_t stage) {
  const StageGeometry& geometry = geometry_->stages[stage];
  const Signature& signature = geometry_->compiled.stages[stage].signature;
  const int lane_axis = signature.layout.lane_axis;
  if (signature.layout.merge_from == lane_axis) return;
  std::int64_t& begin = arguments_[Signature::begin(lane_axis)];
  std::int64_t& end = arguments_[Signature::end(lane_axis)];

  std::int64_t extent = geometry.extents[lane_axis];
  for (int axis = lane_axis - 1; axis >= signature.layout.merge_from && begin == 0 && end == extent; --axis) {
    if ((signature.layout.unrolled & ir::axis_bit(axis)) != 0) continue;
    for (std::size_t which = 0; which < signature.operands.size(); ++which) {
      const auto stride_along = [&](int stage_axis) -> std::int64_t {
        const std::size_t strides = signature.operands[which] + 1;
        if (which >= geometry.accesses.size()) return arguments_[strides + stage_axis];
        const std::vector<Window>& windows = geometry.accesses[which].access->windows;
        const auto window = std::ranges::find(windows, stage_axis, &Window::axis);
        return window == windows.end() ? 0 : arguments_[strides + (window - windows.begin())];
      };
      if (stride_along(axis) != extent * stride_along(lane_axis)) return;
    }
    begin = std::exchange(arguments_[Signature::begin(axis)], 0) * extent;
    end = std::exchange(arguments_[Signature::end(axis)], 1) * extent;
    extent *= geometry.extents[axis];
  }
}

}  // namespace weft::cpu
