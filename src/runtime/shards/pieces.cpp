#include "runtime/shards/pieces.hpp"

#include <algorithm>
#include <ranges>

#include "runtime/ranges/subtrees.hpp"

namespace weft::runtime {

ShardKernel::Variant* variant_for(const ir::Program& program, ShardKernel& kernel, const std::vector<int>& axes,
                                  const std::set<std::size_t>& clamped) {
  if (const auto known = kernel.variants.find({axes, clamped}); known != kernel.variants.end()) return &known->second;
  PartOptions options{.is_for_shard = true, .clamped = clamped};
  for (const int axis : axes) {
    const std::variant<Cut, std::string> cut = cut_along(program, kernel.kernel, axis);
    const auto* const made = std::get_if<Cut>(&cut);
    // An update would write its halo into the base.
    if (made == nullptr ||
        (std::holds_alternative<ir::Update>(kernel.kernel.collective) && (made->halo > 0 || made->has_other_extents)))
      return nullptr;
    options.cuts.push_back(*made);
  }
  return &kernel.variants.try_emplace({axes, clamped}, make_part_program(program, kernel.kernel, options))
              .first->second;
}

PieceCutter::PieceCutter(const ir::Program& program, ShardKernel& kernel, ShardKernel::Variant& variant,
                         const ir::Frame& frame)
    : program_(program),
      kernel_(kernel),
      variant_(variant),
      cuts_(variant.part.cuts),
      frame_(frame),
      geometry_(program, kernel.kernel, variant.part, frame),
      is_map_(kernel.kernel.collective.index() == 0) {}

Extents PieceCutter::extents_of_array(ir::ArrayId array) const {
  return {frame_[array].extents.begin(), frame_[array].extents.begin() + std::ssize(program_[array].shape)};
}

Piece PieceCutter::piece_for(const Box& range) const {
  Box window = range;
  for (std::size_t k = 0; k < cuts_.size(); ++k) window[cuts_[k].axis] = geometry_.window_of(k, range[cuts_[k].axis]);
  return piece_for(range, window);
}

Piece PieceCutter::piece_for(const Box& range, const Box& window) const {
  Piece piece{&variant_, range, window, geometry_.imported(), {}};
  for (std::size_t k = 0; k < cuts_.size(); ++k)
    geometry_.set_bounds(piece.own, k, range[cuts_[k].axis], window[cuts_[k].axis]);
  for (const Operand& operand : variant_.part.operands) {
    Box& need = piece.needs.emplace_back(whole_box(extents_of_array(operand.array)));
    if (volume_of(need) == 0 && !operand.is_exact) continue;
    for (const Operand::Axis& axis : operand.axes) need[axis.number] = geometry_.need_of(piece.own, operand, axis).held;
  }
  return piece;
}

std::set<std::size_t> PieceCutter::lacking(const Piece& piece, const AtHand& at_hand) const {
  std::set<std::size_t> operands;
  for (std::size_t k = 0; const Operand& operand : variant_.part.operands) {
    const std::optional<Box>& held = at_hand[k];
    if (!held || !covers(*held, operand, piece.needs[k], extents_of_array(operand.array))) operands.insert(k);
    ++k;
  }
  return operands;
}

// It grows from the middle, side by side. A smaller range never needs more.
std::optional<Box> PieceCutter::interior_of(const Box& own, const AtHand& at_hand) const {
  const auto is_local = [&](const Box& range) {
    const Piece piece = piece_for(range);
    return lacking(piece, at_hand).empty() && (!is_map_ || contains(own, piece.window));
  };
  Box interior = own;
  for (const Cut& cut : cuts_) {
    const std::int64_t middle = own[cut.axis].begin + own[cut.axis].length() / 2;
    interior[cut.axis] = {middle, middle + 1};
  }
  if (!is_local(interior)) return std::nullopt;
  for (const Cut& cut : cuts_) {
    for (const auto& [end, step] : {std::pair(&Range::begin, -1), std::pair(&Range::end, 1)}) {
      const std::int64_t from = interior[cut.axis].*end;
      const auto grows_by = [&, side = end, sign = step](std::int64_t distance) {
        interior[cut.axis].*side = from + sign * distance;
        return is_local(interior);
      };
      const auto distances = std::views::iota(std::int64_t{1}, std::abs(own[cut.axis].*end - from) + 1);
      interior[cut.axis].*end = from + step * (std::ranges::partition_point(distances, grows_by) - distances.begin());
    }
  }
  return interior;
}

// No device can write a Map's results into part of an array. So it computes the whole box from what the rank has, as
// though the arrays ended there, and the borders are computed again and copied over.
std::optional<Piece> PieceCutter::all_but_borders(const Box& own, const Box& interior, const AtHand& at_hand) const {
  Piece piece = piece_for(interior, own);
  const std::set<std::size_t> short_ones = lacking(piece, at_hand);
  std::set<std::size_t> clamped;
  std::set<ir::ArrayId> arrays;
  for (const std::size_t k : short_ones) {
    arrays.insert(variant_.part.operands[k].array);
    for (const Operand::Axis& axis : variant_.part.operands[k].axes) {
      for (const Operand::Read& read : axis.reads) {
        if (!ir::window_of(variant_.part.program.graph, read.position, true).bounded) return std::nullopt;
        if (!read.edge) clamped.insert(k);
      }
    }
  }
  if (is_steered(program_.graph, kernel_.kernel,
                 [&](ir::ArrayId array) { return arrays.contains(array) || is_staged(kernel_.kernel, array); }))
    return std::nullopt;
  std::vector<int> axes;
  for (const Cut& cut : cuts_) axes.push_back(cut.axis);
  piece.variant = variant_for(program_, kernel_, axes, clamped);
  piece.waits = false;
  return piece;
}

// The ranges form a grid, so that each subtree of a float sum is the same for all the results beside it.
std::vector<Box> PieceCutter::ranges_of_reduction(const ir::Reduce& reduce, const Box& own, const Box& interior) const {
  const Cut& last = *std::ranges::find(std::views::reverse(cuts_), Cut::no_axis, &Cut::result_axis);
  const bool is_ordered = ir::depends_on_order(reduce.kind, program_[reduce.source].type);
  const ir::Point all = ir::evaluate_shape(program_.graph, program_[reduce.source].shape, frame_);
  std::vector<Box> ranges{own};
  for (const Cut& cut : cuts_) {
    const bool has_subtrees = is_ordered && &cut == &last;
    const std::int64_t leaf =
        has_subtrees ? leaf_along(program_, reduce, {all.begin(), all.begin() + std::ssize(own)}, cut.axis) : 1;
    const Range whole = own[cut.axis];
    const Range inner = interior[cut.axis];
    const std::int64_t first = std::min((inner.begin + leaf - 1) / leaf * leaf, whole.end);
    const std::int64_t second = inner.end == whole.end ? inner.end : std::max(inner.end / leaf * leaf, first);
    std::vector<Box> finer;
    for (std::int64_t begin = whole.begin; const std::int64_t end : {first, second, whole.end}) {
      while (begin < end) {
        const std::int64_t length =
            has_subtrees ? subtree_length(begin, end, all.at(cut.axis), end - begin, leaf) : end - begin;
        for (const Box& range : ranges) finer.emplace_back(range)[cut.axis] = {begin, begin + length};
        begin += length;
      }
    }
    ranges = std::move(finer);
  }
  return ranges;
}

std::vector<Piece> PieceCutter::cut(const Box& own, const AtHand& at_hand, bool is_cheap) const {
  const bool is_whole =
      is_cheap || cuts_.empty() || kernel_.kernel.stages.empty() || lacking(piece_for(own), at_hand).empty();
  Box interior = is_whole ? own : interior_of(own, at_hand).value_or(own);
  if (2 * volume_of(interior) < volume_of(own)) interior = own;

  std::vector<Piece> pieces;
  std::vector<Box> ranges = difference(own, interior);
  if (std::ranges::count(cuts_, Cut::no_axis, &Cut::result_axis) > 0) {
    ranges = ranges_of_reduction(std::get<ir::Reduce>(kernel_.kernel.collective), own, interior);
  } else if (!is_map_ || interior == own) {
    ranges.push_back(interior);
  } else if (std::optional<Piece> most = all_but_borders(own, interior, at_hand)) {
    pieces.push_back(std::move(*most));
  } else {
    ranges = {own};
  }
  // The borders of a Map take the variant of its first piece, which spares compiling another.
  ShardKernel::Variant* const variant = pieces.empty() ? &variant_ : pieces[0].variant;
  for (const Box& range : ranges) {
    Piece& piece = pieces.emplace_back(piece_for(range));
    piece.variant = variant;
    piece.waits = !lacking(piece, at_hand).empty();
  }
  std::ranges::stable_partition(pieces, [](const Piece& piece) { return !piece.waits; });
  return pieces;
}

}  // namespace weft::runtime
