#include "fixtures.hpp"

namespace weft::formats {
namespace {

using Dx = FormatTest;
using ::testing::HasSubstr;

TEST_F(Dx, WritesTheGridAndThreeValuesALine) {
  const Buffer field = array_of<float>({0.1F, -2, 16777216, 1e-30F}, {1, 2, 2});
  EXPECT_EQ(written("a.dx", field, {.grid = Grid{{-1.5, 2, 0.1}, 0.25}, .quantity = "height in m"}),
            R"(# Written by Weft
# height in m; lengths in angstroms
object 1 class gridpositions counts 1 2 2
origin -1.5 2 0.1
delta 0.25 0 0
delta 0 0.25 0
delta 0 0 0.25
object 2 class gridconnections counts 1 2 2
object 3 class array type double rank 0 items 4 data follows
0.1 -2 16777216
1e-30
attribute "dep" string "positions"
object "regular positions regular connections" class field
component "positions" value 1
component "connections" value 2
component "data" value 3
)");
}

TEST_F(Dx, DefaultsToAUnitGridAndKeepsEveryDigit) {
  const std::string text = written("a.dx", array_of<double>({0.1 + 0.2, -2.2250738585072014e-308, 3}, {3, 1, 1}));
  EXPECT_THAT(text, HasSubstr("origin 0 0 0\ndelta 1 0 0\n"));
  EXPECT_THAT(text, HasSubstr("follows\n0.30000000000000004 -2.2250738585072014e-308 3\nattribute"));
}

TEST_F(Dx, RefusesWhatIsNotAVolumeOfFloats) {
  EXPECT_REFUSED(check_writable("a.dx", DType::float32, 2), "a.dx: an OpenDX map holds floats on 3 axes");
  EXPECT_REFUSED(check_writable("a.dx", DType::int32, 3), "not int32 on 3; write .npy instead");
  EXPECT_REFUSED(written("a.dx", Buffer(DType::float32, {2, 0, 2})), "the empty shape [2, 0, 2]");
}

}  // namespace
}  // namespace weft::formats
