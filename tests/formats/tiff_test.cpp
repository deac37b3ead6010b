// python/tests/test_stack_files.py reads what tifffile writes, and has it read these.
#include "fixtures.hpp"

namespace weft::formats {
namespace {

using Tiff = FormatTest;

TEST_F(Tiff, KeepsEveryTypeAndShape) {
  for (const DType type : all_types) {
    for (const Extents& extents :
         {Extents{5, 7}, {5, 7, 3}, {5, 7, 1}, {4, 5, 7}, {1, 5, 7}, {2, 3, 5, 7}, {2, 5, 7, 4}}) {
      const Buffer array = numbered(type, extents);
      expect_same(read("b.tif", written("a.tif", array)), array);
    }
  }
}

TEST_F(Tiff, IsWrittenAndReadInParts) {
  for (const Extents& extents : {Extents{700, 300}, {7, 20, 30}, {7, 2, 20, 30}})
    expect_parts("a.tiff", numbered(DType::int16, extents));
}

TEST_F(Tiff, IsBigUnlessItIsKnownToBeSmall) {
  const Buffer array = numbered(DType::uint8, {2, 5});
  EXPECT_TRUE(written("a.tif", array).starts_with("II*"));
  expect_parts("b.tif", array);
  EXPECT_TRUE(scratch.read("b.tif").starts_with("II+"));
}

TEST_F(Tiff, RefusesEveryCut) {
  const std::string whole = written("a.tif", numbered(DType::uint16, {3, 4, 5}));
  for (std::size_t size = 1; size < whole.size(); ++size)
    EXPECT_REFUSED(read("cut.tif", whole.substr(0, size)), "cut short");
}

TEST_F(Tiff, RefusesWhatItCannotHold) {
  EXPECT_REFUSED(written("a.tif", numbered(DType::float32, {5})), "not an array of rank 1");
  EXPECT_REFUSED(written("a.tif", numbered(DType::float32, {0, 5})), "cannot have the empty shape [0, 5]");
  EXPECT_REFUSED(read("a.tif", "no picture at all"), "a.tif: it is not a TIFF file");
}

}  // namespace
}  // namespace weft::formats
