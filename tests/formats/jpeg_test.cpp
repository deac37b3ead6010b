// clang-format off: libjpeg's header needs this one first.
#include <cstdio>
#include <jpeglib.h>
// clang-format on

#include <cstdlib>

#include "fixtures.hpp"

namespace weft::formats {
namespace {

using ::testing::ElementsAre;
using namespace std::string_literals;

class Jpeg : public FormatTest {
 protected:
  /// Flat blocks of 8 x 8 pixels survive the compression: 10 20 30 above 40 50 60.
  std::string blocks() const {
    std::vector<std::uint8_t> pixels;
    for (int at = 0; at < 16 * 24; ++at) pixels.push_back(10 * (1 + at / 24 / 8 * 3 + at % 24 / 8));
    return written("b.jpg", array_of(pixels, {16, 24}));
  }

  static std::vector<int> block_values(const Buffer& image) {
    std::vector<int> values;
    for (std::int64_t y = 0; y < image.extents()[0]; y += 8) {
      for (std::int64_t x = 0; x < image.extents()[1]; x += 8) {
        values.push_back((image.values<std::uint8_t>()[y * image.extents()[1] + x] + 5) / 10);
      }
    }
    return values;
  }
};

std::string progressive_cmyk_pixel(std::array<JSAMPLE, 4> pixel) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct state{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&state);
  std::string bytes(4096, '\0');
  auto* start = reinterpret_cast<unsigned char*>(bytes.data());
  unsigned long size = bytes.size();
  jpeg_mem_dest(&state, &start, &size);
  state.image_width = state.image_height = 1;
  state.input_components = 4;
  state.in_color_space = JCS_CMYK;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, 100, TRUE);
  jpeg_simple_progression(&state);
  jpeg_start_compress(&state, TRUE);
  JSAMPROW row = pixel.data();
  jpeg_write_scanlines(&state, &row, 1);
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  return bytes.substr(0, size);
}

TEST_F(Jpeg, ColourComesBackClosely) {
  std::vector<std::uint8_t> pixels;
  for (int at = 0; at < 200 * 250; ++at)
    pixels.insert(pixels.end(), {static_cast<std::uint8_t>(at % 250), 90, static_cast<std::uint8_t>(at / 250)});
  const Buffer back = read("a.JPEG", written("b.jpg", array_of(pixels, {200, 250, 3})));
  ASSERT_THAT(back.extents(), ElementsAre(200, 250, 3));
  EXPECT_TRUE(
      std::ranges::equal(back.values<std::uint8_t>(), pixels, [](int a, int b) { return std::abs(a - b) <= 4; }));
}

TEST_F(Jpeg, FollowsEveryOrientation) {
  const std::vector<std::vector<int>> wanted{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                             {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                             {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (std::uint16_t orientation = 1; orientation <= 8; ++orientation) {
    const std::string exif =
        "\xff\xe1\0\036Exif\0\0II"s + bytes_of<std::uint16_t>({42, 8, 0, 1, 0x112, 3, 1, 0, orientation, 0});
    const Buffer image = read("a.jpg", blocks().insert(2, exif));
    EXPECT_EQ(image.extents()[0], orientation < 5 ? 16 : 24);
    EXPECT_EQ(block_values(image), wanted[orientation - 1]) << orientation;
  }
}

TEST_F(Jpeg, TurnsCmykIntoRgb) {
  EXPECT_THAT(read("a.jpg", progressive_cmyk_pixel({255, 0, 100, 51})).to_vector<std::uint8_t>(),
              ElementsAre(51, 0, 20));
}

TEST_F(Jpeg, NeverInventsPixels) {
  const std::string whole = blocks();
  for (std::size_t size = 2; size < whole.size(); size += 5) {
    EXPECT_REFUSED(read("a.jpg", whole.substr(0, size)), "a.jpg: the file is cut short");
  }
  EXPECT_REFUSED(read("a.jpg", whole.substr(0, whole.size() - 6) + "\xff\xd9"), "the JPEG data are damaged");
  EXPECT_REFUSED(read("a.jpg", "\x89PNG"), "not a PNG or JPEG file");
  const auto sized = [&](std::string_view size) { return replaced(whole, "\x08\0\x10\0\x18"s, size); };
  EXPECT_REFUSED(read("a.jpg", sized("\x08\x40\x01\x40\x01")), "cannot hold 16385 x 16385 pixels");
  EXPECT_REFUSED(read("a.jpg", sized("\x08\xf0\x01\xf0\x01")), "over the limit for JPEG");
}

TEST_F(Jpeg, RefusesWhatItCannotHold) {
  EXPECT_REFUSED(check_writable("a.jpg", DType::uint16, 2), "not uint16; write .png instead");
  EXPECT_REFUSED(written("a.jpg", Buffer(DType::uint8, {2, 2, 4})), "a JPEG has 1 or 3 channels");
  EXPECT_THAT(read("a.jpg", written("b.jpg", array_of<float>({1, 2, 3, 4}, {2, 2}))).extents(), ElementsAre(2, 2, 3));
}

TEST_F(Jpeg, NeedsNoEndMarkerButAllOfItsScans) {
  const std::string whole = blocks();
  EXPECT_THAT(block_values(read("a.jpg", whole.substr(0, whole.size() - 2))), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_REFUSED(read("a.jpg", whole.substr(0, whole.size() - 5)), "cut short");
  const std::string scans = progressive_cmyk_pixel({255, 0, 255, 255});
  EXPECT_THAT(read("a.jpg", scans.substr(0, scans.size() - 2)).to_vector<std::uint8_t>(), ElementsAre(255, 0, 255));
  EXPECT_REFUSED(read("a.jpg", scans.substr(0, scans.rfind("\xff\xda"))), "cut short");
}

}  // namespace
}  // namespace weft::formats
