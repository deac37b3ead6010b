#include <algorithm>
#include <cmath>

#include "fixtures.hpp"
#include "formats/image/colour_map.hpp"

namespace weft::formats {
namespace {

using Png = FormatTest;
using ::testing::ElementsAre;
using namespace std::string_literals;

enum ColourType : char { grey = 0, rgb = 2, palette = 3 };

std::string big_endian(std::uint64_t value) {
  const std::string bytes = bytes_of<std::uint32_t>({static_cast<std::uint32_t>(value)});
  return {bytes.rbegin(), bytes.rend()};
}

std::string chunk(const std::string& kind, const std::string& data) {
  const std::string body = kind + data;
  return big_endian(data.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

struct Picture {
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  char depth = 8;
  ColourType colour = grey;
  char interlace = 0;
  std::string chunks;
  std::string rows;  // Each starts with its filter, 0.

  std::string file() const { return file_with(deflated(rows)); }

  std::string file_with(const std::string& data) const {
    const std::string header = big_endian(width) + big_endian(height) + std::string{depth, colour, 0, 0, interlace};
    return "\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunks + chunk("IDAT", data) + chunk("IEND", "");
  }
};

std::vector<int> colour_at(const Buffer& image, std::size_t pixel) {
  const auto samples = image.values<std::uint8_t>().subspan(3 * pixel, 3);
  return {samples.begin(), samples.end()};
}

TEST_F(Png, ScalesNarrowGrey) {
  const auto samples = [&](char depth) {
    return read("a.png", Picture{.width = 2, .depth = depth, .rows = "\0\x6f"s}.file()).to_vector<std::uint8_t>();
  };
  EXPECT_THAT(samples(1), ElementsAre(0, 255));
  EXPECT_THAT(samples(2), ElementsAre(85, 170));
  EXPECT_THAT(samples(4), ElementsAre(102, 255));
}

TEST_F(Png, KeepsSixteenBitsAndIgnoresGamma) {
  const Buffer image =
      read("a.png", Picture{.depth = 16, .chunks = chunk("gAMA", big_endian(20000)), .rows = "\0\1\2"s}.file());
  EXPECT_THAT(image.extents(), ElementsAre(1, 1));
  EXPECT_THAT(image.to_vector<std::uint16_t>(), ElementsAre(258));
}

TEST_F(Png, ExpandsPalettesAndTransparency) {
  Picture picture{.width = 2, .colour = palette, .chunks = chunk("PLTE", "\1\2\3\4\5\6"), .rows = "\0\1\0"s};
  EXPECT_THAT(read("a.png", picture.file()).to_vector<std::uint8_t>(), ElementsAre(4, 5, 6, 1, 2, 3));
  picture.chunks += chunk("tRNS", "\7");
  EXPECT_THAT(read("a.png", picture.file()).to_vector<std::uint8_t>(), ElementsAre(4, 5, 6, 255, 1, 2, 3, 7));
  const Picture keyed{.width = 2, .chunks = chunk("tRNS", "\0\5"s), .rows = "\0\5\6"s};
  EXPECT_THAT(read("a.png", keyed.file()).to_vector<std::uint8_t>(), ElementsAre(5, 0, 6, 255));
}

TEST_F(Png, ReadsInterlacedRows) {
  const Picture picture{.width = 2, .height = 2, .interlace = 1, .rows = "\0\1\0\2\0\3\4"s};
  EXPECT_THAT(read("a.png", picture.file()).to_vector<std::uint8_t>(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Png, SkipsMetadataOfAnySizeOrQuality) {
  // NOLINTNEXTLINE(bugprone-string-constructor): past libpng's own limit.
  const std::string metadata = chunk("iCCP", "bad") + chunk("tEXt", std::string(9'000'000, 'a'));
  EXPECT_THAT(read("a.png", Picture{.chunks = metadata, .rows = "\0\7"s}.file()).to_vector<std::uint8_t>(),
              ElementsAre(7));
}

TEST_F(Png, RefusesImpossibleSizes) {
  EXPECT_REFUSED(read("a.png", Picture{.width = 900000, .height = 900000, .colour = rgb}.file()),
                 "a.png: an image of 900000 x 900000 pixels is over the limit");
  EXPECT_REFUSED(read("a.png", Picture{.width = 50000, .height = 50000}.file()), "cannot hold 50000 x 50000 pixels");
  EXPECT_REFUSED(read("a.png", Picture{.width = 0}.file()), "damaged");
}

TEST_F(Png, RefusesCutAndDamagedFiles) {
  const Picture picture{.width = 3, .rows = "\0abc"s};
  const std::string whole = picture.file();
  for (std::size_t at = 8; at < whole.size(); ++at) {
    EXPECT_REFUSED(read("a.png", whole.substr(0, at)), "a.png: the file is cut short");
    std::string flipped = whole;
    flipped[at] ^= 1;
    EXPECT_REFUSED(read("a.png", flipped), "a.png: ");
  }
  std::string wrong_checksum = deflated(picture.rows);
  wrong_checksum.back() ^= 1;
  EXPECT_REFUSED(read("a.png", picture.file_with(wrong_checksum)), "damaged");
  EXPECT_REFUSED(read("a.png", "<html>"), "not a PNG or JPEG file");
}

TEST_F(Png, ImagesComeBack) {
  for (const DType type : {DType::uint8, DType::uint16}) {
    for (const Extents& extents : {Extents{3, 5}, Extents{3, 5, 2}, Extents{1, 1, 3}, Extents{5, 3, 4}}) {
      const Buffer image(type, extents);
      for (std::size_t k = 0; k < image.byte_size(); ++k) image.mutable_data()[k] = static_cast<std::byte>(k * 37);
      const Buffer back = read("b.png", written("a.png", image));
      ASSERT_EQ(back.dtype(), type);
      ASSERT_EQ(back.extents(), extents);
      EXPECT_TRUE(std::equal(image.data(), image.data() + image.byte_size(), back.data()));
    }
  }
  const Buffer mask = Buffer::copy_of(std::array{true, false}, {1, 2, 1});
  EXPECT_THAT(read("b.png", written("a.png", mask)).to_vector<std::uint8_t>(), ElementsAre(255, 0));
}

TEST_F(Png, DrawsBothSignsAroundWhite) {
  const Buffer image = read("b.png", written("a.png", array_of<float>({-4, 0, 2, NAN, INFINITY, -2}, {2, 1, 3})));
  ASSERT_THAT(image.extents(), ElementsAre(2, 3, 3));
  EXPECT_THAT(colour_at(image, 0), ElementsAre(150, 15, 30));
  EXPECT_THAT(colour_at(image, 1), ElementsAre(255, 255, 255));
  EXPECT_THAT(colour_at(image, 2), ElementsAre(100, 160, 215));
  EXPECT_THAT(colour_at(image, 3), ElementsAre(0, 200, 0));
  EXPECT_THAT(colour_at(image, 4), ElementsAre(15, 55, 140));
}

TEST(ColourMap, DrawsOneSignFromDarkToLightWhateverASpike) {
  std::vector<double> values(1000, 2);
  std::fill_n(values.begin(), 500, 1);
  values.back() = 1e300;
  const Buffer image = colour_map(Buffer::view(values));
  EXPECT_THAT(colour_at(image, 0), ElementsAre(0, 0, 0));
  EXPECT_THAT(colour_at(image, 500), ElementsAre(255, 250, 190));
}

TEST(ColourMap, TakesFlatAndExtremeFields) {
  EXPECT_THAT(colour_at(colour_map(array_of<float>({3, 3}, {2})), 0), ElementsAre(185, 55, 95));
  EXPECT_THAT(colour_at(colour_map(array_of<float>({NAN}, {1})), 0), ElementsAre(0, 200, 0));
  EXPECT_THAT(colour_at(colour_map(array_of<double>({-1.7e308, 0, 1.7e308}, {3})), 1), ElementsAre(255, 255, 255));
}

TEST_F(Png, RefusesOtherArraysWithTheMend) {
  EXPECT_REFUSED(check_writable("a.png", DType::int32, 2), "not int32; write .npy instead");
  EXPECT_REFUSED(check_writable("a.png", DType::float32, 1), "not an array of rank 1");
  EXPECT_REFUSED(written("a.png", Buffer(DType::float32, {4, 4, 3})), "not the shape [4, 4, 3]; take a slice");
  EXPECT_REFUSED(written("a.png", Buffer(DType::uint8, {4, 4, 5})), "1 to 4 channels");
  EXPECT_REFUSED(written("a.png", Buffer(DType::uint8, {0, 4})), "the empty shape [0, 4]");
}

TEST_F(Png, FollowsAnExifOrientationBeforeOrAfterThePixels) {
  const std::string turn = chunk("eXIf", "MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\x08\0\0"s);
  const Picture row{.width = 2, .depth = 16, .rows = "\0\1\2\3\4"s};
  for (const std::string& next : {chunk("IDAT", deflated(row.rows)), chunk("IEND", "")}) {
    const Buffer image = read("a.png", replaced(row.file(), next, turn + next));
    EXPECT_THAT(image.extents(), ElementsAre(2, 1));
    EXPECT_THAT(image.to_vector<std::uint16_t>(), ElementsAre(0x304, 0x102));
  }
}

TEST_F(Png, IsKnownByItsContent) {
  EXPECT_THAT(read("a.jpg", Picture{.rows = "\0\7"s}.file()).to_vector<std::uint8_t>(), ElementsAre(7));
  EXPECT_THAT(read("a.png", written("b.jpg", array_of<std::uint8_t>({9, 9}, {1, 2}))).extents(), ElementsAre(1, 2));
  EXPECT_REFUSED(read("a.png", "RIFF....WEBPVP8 "), "a.png: it is a WebP picture, whatever its name");
}

TEST_F(Png, IsHeldAgainstTheMemoryLimitBeforeItIsDecoded) {
  const auto damaged = scratch.write("a.png", Picture{.width = 64, .height = 64}.file_with("not deflate"));
  EXPECT_ERROR(RunError, read_array(damaged, {.memory = {.limit = 5 << 10, .held = 2 << 10}}), "the inputs take 6");
}

}  // namespace
}  // namespace weft::formats
