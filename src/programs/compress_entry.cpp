// compress and decompress, whose ports are the stored form.

#include "programs/entries.hpp"

namespace weft::programs {
namespace {

// Raise this with any change to the arrays or their meaning, and keep reading the earlier ones.
constexpr int format_version = 1;

std::vector<Port> stored_ports() {
  const std::vector<std::vector<Axis>> blocks{{"h", "w"}};
  return {{"version", "uint8 []: of the format", {std::vector<Axis>()}, DType::uint8, true},
          {"padding",
           "uint8 [2]: the rows and columns that fill the last blocks",
           {std::vector<Axis>{2}},
           DType::uint8,
           true},
          {"means", "uint8 [h, w]: each block's luminance", blocks, DType::uint8, true},
          {"labels", "uint8 [h, w]: each block's row of the codebook", blocks, DType::uint8, true},
          {"codebook", "int8 [codes, 16]: half of what to add to the mean", {{"K", 16}}, DType::int8, true},
          {"blue", "uint8 [h, w]: chroma", blocks, DType::uint8, true},
          {"red", "uint8 [h, w]: chroma", blocks, DType::uint8, true}};
}

Outputs compress(Inputs inputs, const Context& context) {
  const library::Compressed parts = library::compress(inputs[0], Extent(context.whole("codes")), context.whole("seed"));
  return {cast(format_version, DType::uint8),
          parts.padding,
          parts.means,
          parts.labels,
          parts.codebook,
          parts.blue,
          parts.red};
}

Outputs decompress(Inputs inputs, const Context& /*context*/) {
  const Array padding =
      require(inputs[1], inputs[0] == format_version, "the image has format version {}, and this Weft reads version {}",
              {inputs[0], format_version});
  return {library::decompress({padding, inputs[2], inputs[3], inputs[4], inputs[5], inputs[6]})};
}

}  // namespace

Entry compress_entry() {
  return {"compress",
          "A photograph in a tenth of its size, as an .npz file",
          {{"image", "[H, W, 3]: red, green and blue, from 0 to 255", {{"H", "W", 3}}, DType::uint8, true}},
          stored_ports(),
          {{"codes", Numbers{.whole = true, .least = 1, .most = 256}, "256", "the patterns in the codebook"},
           {"seed", seeds, "0", "which blocks the codebook starts from"}},
          compress,
          true};
}

Entry decompress_entry() {
  return {"decompress", "The photograph from what compress wrote", stored_ports(), {{"image", "uint8 [H, W, 3]"}}, {},
          decompress};
}

}  // namespace weft::programs
