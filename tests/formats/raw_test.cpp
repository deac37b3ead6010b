#include <sys/stat.h>

#include <complex>
#include <thread>

#include "fixtures.hpp"

namespace weft::formats {
namespace {

using ::testing::ElementsAre;

class Raw : public FormatTest {
 protected:
  Buffer packed(std::string_view bytes, std::string_view layout) const {
    return read_array(scratch.write("a.bin", bytes), {.layout = parse_layout(layout)}).array;
  }

  Buffer piped(std::string_view bytes, std::string_view layout) const {
    mkfifo((scratch / "pipe.bin").c_str(), 0600);
    const std::jthread writer([&] { scratch.write("pipe.bin", bytes); });
    return read_array(scratch / "pipe.bin", {.layout = parse_layout(layout)}).array;
  }
};

TEST_F(Raw, TakesItsLayout) {
  const std::string bytes = written("b.bin", array_of<float>({1, 2, 3, 4}, {2, 2}));
  EXPECT_EQ(bytes, bytes_of<float>({1, 2, 3, 4}));
  EXPECT_THAT(packed(bytes, "float32").extents(), ElementsAre(4));
  EXPECT_THAT(packed(bytes, "uint8:2,8").extents(), ElementsAre(2, 8));
  EXPECT_EQ(packed(bytes, "complex64").values<std::complex<float>>()[1], std::complex<float>(3, 4));
  EXPECT_THAT(packed("", "int16").extents(), ElementsAre(0));
  EXPECT_EQ(written("b.bin", packed("\7", "bool")), "\1");
  EXPECT_THAT(piped(bytes, "float32").to_vector<float>(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Raw, HoldsTheLayoutAgainstTheSize) {
  EXPECT_REFUSED(packed("12345", "float32"), "a.bin: 5 bytes are not a whole number of float32 elements");
  EXPECT_REFUSED(packed("1234", "float32:480000,640000"), "needs 1228800000000 bytes, but there are 4");
  EXPECT_REFUSED(piped("123", "uint8:2"), "the layout needs 2 bytes, but there are more");
  EXPECT_REFUSED(read("a.bin", "1234"), "give a layout like float32:480,640");
}

TEST_F(Raw, NamesWhatIsWrongWithALayout) {
  EXPECT_REFUSED(parse_layout("flaot32:4"), "unknown element type 'flaot32' (did you mean 'float32'?)");
  EXPECT_REFUSED(parse_layout("uint8:480x640"), "has '480x640' where an extent belongs");
  for (const char* text : {"uint8:", "uint8:4,", "uint8:-1"}) EXPECT_REFUSED(parse_layout(text), "an extent belongs");
}

}  // namespace
}  // namespace weft::formats
