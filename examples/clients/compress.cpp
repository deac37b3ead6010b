// Image compression in blocks of 4 by 4 pixels. A server converts the colours, scales the chroma down and finds each
// block's slope. The client makes the codebook by k-means, and the server then gives each block its code.
//
//   client_compress http://127.0.0.1:8080 examples/graphs/compress-steps.json
#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>
#include <numeric>
#include <weft/server.hpp>
#include <weft/weft.hpp>

namespace {

using namespace weft;

constexpr std::int64_t side = 256;
constexpr std::int64_t area = 16;
constexpr std::int64_t blocks = side * side / area;
constexpr std::int64_t codes = 64;

using Block = std::array<float, area>;

// One colour of a picture of rings, a block in each row.
Buffer made_up_colour(double phase) {
  Buffer colour(DType::uint8, {blocks, area});
  for (std::int64_t k = 0; std::uint8_t& level : colour.mutable_values<std::uint8_t>()) {
    const std::int64_t row = k / area / (side / 4) * 4 + k % area / 4;
    const std::int64_t column = k / area % (side / 4) * 4 + k % 4;
    level = static_cast<std::uint8_t>(128 + 100 * std::sin(std::hypot(row - 100, column - 140) / 5 + phase));
    ++k;
  }
  return colour;
}

float squared_distance(const Block& a, const Block& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F, std::plus(),
                            [](float x, float y) { return (x - y) * (x - y); });
}

// The first codes are blocks whose slopes point all ways.
std::vector<Block> train(const std::vector<Block>& details, std::span<const float> slopes) {
  std::vector<std::int64_t> order(blocks);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int64_t k) { return std::atan2(slopes[2 * k + 1], slopes[2 * k]); });
  std::vector<Block> codebook;
  for (std::int64_t code = 0; code < codes; ++code) codebook.push_back(details[order[code * blocks / codes]]);
  for (int iteration = 0; iteration < 10; ++iteration) {
    std::vector<Block> means = codebook;
    std::vector<float> counts(codes);
    for (const Block& detail : details) {
      const auto code =
          std::ranges::min_element(codebook, {}, [&](const Block& each) { return squared_distance(each, detail); }) -
          codebook.begin();
      ++counts[code];
      for (std::int64_t k = 0; k < area; ++k) means[code][k] += (detail[k] - means[code][k]) / counts[code];
    }
    codebook = means;
  }
  return codebook;
}

Program nearest_code() {
  const Array details = input("details", DType::float32, {"blocks", area});
  const Array codebook = input("codebook", DType::float32, {"codes", area});
  const Array distances = sum(square(expand_dims(details, 1) - codebook), 2);
  return {{details, codebook}, {{"labels", cast(argmin(distances, 1), DType::uint8)}}};
}

Buffer as_buffer(const std::vector<Block>& rows) {
  return Buffer::view(DType::float32, {std::ssize(rows), area}, static_cast<const void*>(rows.data()));
}

}  // namespace

int main(int count, char** arguments) try {
  std::ifstream graph(count == 3 ? arguments[2] : "");
  if (!graph) throw std::invalid_argument("give the server's URL, and the graph compress-steps.json");
  const Server server(arguments[1]);
  const Results steps = server.load({std::istreambuf_iterator<char>(graph), {}})
                            .run({{"r", made_up_colour(0)}, {"g", made_up_colour(0.5)}, {"b", made_up_colour(1)}});

  std::vector<Block> details(blocks);
  for (std::span luma = steps["luma"].values<float>(); Block & detail : details) {
    const float mean = std::round(std::accumulate(luma.begin(), luma.begin() + area, 0.0F) / area);
    std::ranges::transform(luma.first(area), detail.begin(), [&](float level) { return level - mean; });
    luma = luma.subspan(area);
  }
  const std::vector<Block> codebook = train(details, steps["gradient"].values<float>());
  const Results coded =
      server.compile(nearest_code()).run({{"details", as_buffer(details)}, {"codebook", as_buffer(codebook)}});

  double error = 0;
  for (std::int64_t k = 0; const std::uint8_t label : coded["labels"].values<std::uint8_t>())
    error += squared_distance(details[k++], codebook[label]) / (side * side);
  const std::int64_t bytes = 2 * blocks + codes * area + steps["1.small"].size() + steps["2.small"].size();
  std::cout << 3 * side * side << " bytes become " << bytes << ", and the luminance has a PSNR of "
            << std::lround(10 * std::log10(255 * 255 / error)) << " dB\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
