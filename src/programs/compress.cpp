// The colour space is JPEG's YCbCr. docs/programs.md describes the stored form.
#include <array>

#include "weft/weft.hpp"

namespace weft::library {
namespace {

using enum DType;

constexpr int side = 4;
constexpr int area = side * side;
constexpr int codebook_step = 2;  // A difference from a block's mean is within 240, and must fit a byte.
constexpr int max_iterations = 24;
constexpr std::int64_t max_training_blocks = 1 << 15;

constexpr std::array luma_weights{0.299, 0.587, 0.114};
constexpr double blue_scale = 2 * (1 - luma_weights[2]);
constexpr double red_scale = 2 * (1 - luma_weights[0]);

Array to_byte(const Array& x) { return cast(round(x), uint8); }

Array nearest(const Array& blocks, const Array& codebook) {
  return argmin(sum(square(expand_dims(blocks, 1) - codebook), 2), 1);
}

// Picks the initial codes: sorts the blocks by gradient direction, and samples one from each equal share of their total
// contrast. Edges, whose errors are the largest, thus get more codes than flat areas do.
Array seeds(const Array& blocks, const Extent& codes, const Array& seed) {
  const Array across = sum(blocks * (cast(iota(area) % side, float32) - 1.5), 1);
  const Array down = sum(blocks * (cast(floor_divide(iota(area), side), float32) - 1.5), 1);
  const Array order = argsort(atan2(down, across));
  const Array shares = cumulative_sum(cast(sqrt(sum(square(blocks), 1)) + 1, int64)[order]);
  const Array marks = (iota(codes) + random_uniform({codes}, seed, float64)) / codes * shares[-1];
  return blocks[order[minimum(sum(shares < expand_dims(marks, 1), 1), shares.size() - 1)]];
}

// Lloyd's k-means iteration. A code with no blocks assigned to it stays where it is.
Array train(const Array& blocks, const Extent& codes, const Array& seed) {
  const auto step = [&](const std::vector<Array>& codebook) {
    const Array code = expand_dims(nearest(blocks, codebook[0]), 1);
    const Array totals = scatter_add(zeros({codes * area}, float32), code * area + iota(area), blocks);
    const Array counts = expand_dims(scatter_add(zeros({codes}, float32), code, 1), 1);
    return std::vector{where(counts > 0, reshape(totals, {codes, area}) / counts, codebook[0])};
  };
  const auto settled = [](const auto& before, const auto& after) { return max(abs(after[0] - before[0])) < 0.5; };
  return iterate(max_iterations, {seeds(blocks, codes, seed)}, step, settled)[0];
}

// Linear interpolation between the blocks' centres.
Array enlarge(const Array& x, const Extent& extent, int axis) {
  const Array place = (iota(extent) - 1.5) / side;
  const Array before = cast(floor(place), int64);
  const Array weight = cast(place - before, float32);
  const Array low = take(x, maximum(before, 0), axis);
  const Array high = take(x, minimum(before + 1, x.extent(axis) - 1), axis);
  return low + (axis == 0 ? expand_dims(weight, 1) : weight) * (high - low);
}

}  // namespace

Compressed compress(const Operand& image, const Extent& codes, const Array& seed) {
  if (image.rank() != 3 || image.extent(2).known() != 3 || image.dtype() != uint8)
    throw InputError("compress: the image must be uint8 [H, W, 3]");
  const Array rgb =
      require(require(image, Array(image.size()) > 0, "compress: the image has no pixels"),
              Array(codes) >= 1 && Array(codes) <= 256, "compress: there must be 1 to 256 codes, not {}", {codes});
  const Shape grid{(image.extent(0) + side - 1) / side, (image.extent(1) + side - 1) / side, area};
  const Array row = minimum(coordinate(grid, 0) * side + (coordinate(grid, 2) >> 2), image.extent(0) - 1);
  const Array column = minimum(coordinate(grid, 1) * side + (coordinate(grid, 2) & 3), image.extent(1) - 1);
  const auto channel = [&](int k) { return cast(gather(rgb, {row, column, k}), float32); };
  const Array luma = luma_weights[0] * channel(0) + luma_weights[1] * channel(1) + luma_weights[2] * channel(2);
  const Array means = to_byte(mean(luma, 2));
  const Array blocks = reshape(luma - expand_dims(means, 2), {grid[0] * grid[1], area});

  const Extent count = minimum(blocks.extent(0), max_training_blocks);
  const Array sample = blocks[floor_divide(iota(count) * blocks.extent(0), count)];
  const Array codebook = cast(round(train(sample, codes, seed) / codebook_step), int8);
  return {.padding = cast(stack({grid[0] * side - image.extent(0), grid[1] * side - image.extent(1)}), uint8),
          .means = means,
          .labels = reshape(cast(nearest(blocks, cast(codebook, float32) * codebook_step), uint8), means.shape()),
          .codebook = codebook,
          .blue = to_byte(mean(channel(2) - luma, 2) / blue_scale + 128),
          .red = to_byte(mean(channel(0) - luma, 2) / red_scale + 128)};
}

Array decompress(const Compressed& parts, const Caller& /*caller*/) {
  const Array padding = require(parts.padding, parts.padding < side, "decompress: the padding is over 3 pixels");
  const Shape shape{parts.means.extent(0) * side - Extent(padding[0]),
                    parts.means.extent(1) * side - Extent(padding[1])};
  const Array row = coordinate(shape, 0);
  const Array column = coordinate(shape, 1);
  const auto of_block = [&](const Array& x) { return gather(x, {row >> 2, column >> 2}); };
  const Array labels =
      require(parts.labels, parts.labels < parts.codebook.extent(0), "decompress: a label is not in the codebook");
  const Array detail = gather(parts.codebook, {of_block(labels), (row & 3) * side + (column & 3)});
  const Array luma = of_block(parts.means) + cast(detail, float32) * codebook_step;
  const auto chroma = [&](const Array& x) {
    return enlarge(enlarge(cast(x, float32) - 128, shape[1], 1), shape[0], 0);
  };
  const Array red = chroma(parts.red) * red_scale;
  const Array blue = chroma(parts.blue) * blue_scale;
  const Array green = -(luma_weights[0] * red + luma_weights[2] * blue) / luma_weights[1];
  return to_byte(stack({luma + red, luma + green, luma + blue}, 2));
}

}  // namespace weft::library
