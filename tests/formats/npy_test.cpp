#include <fmt/core.h>

#include <cmath>
#include <complex>
#include <numeric>

#include "fixtures.hpp"

namespace weft::formats {
namespace {

using Npy = FormatTest;
using ::testing::ElementsAre;
using namespace std::string_literals;

std::string npy_with(std::string_view dictionary, std::string_view data, char version = 1) {
  const std::string size = bytes_of<std::uint32_t>({static_cast<std::uint32_t>(dictionary.size())});
  return fmt::format("\x93NUMPY{}{}{}{}{}", version, '\0', size.substr(0, version == 1 ? 2 : 4), dictionary, data);
}

std::string npy(std::string_view type, std::string_view shape, std::string_view data, bool fortran = false) {
  return npy_with(
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type, fortran ? "True" : "False", shape),
      data);
}

TEST_F(Npy, WritesNumPysHeader) {
  const std::string dictionary = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(written("a.npy", array_of<std::int16_t>({1, 2}, {2})),
            npy_with(fmt::format("{:117}\n", dictionary), "\1\0\2\0"s));
}

TEST_F(Npy, EveryTypeAndRankComesBack) {
  for (int code = 0; code <= static_cast<int>(DType::complex128); ++code) {
    for (const Extents& extents : {Extents{}, Extents{0}, Extents{3}, Extents{2, 0, 3}, Extents{2, 3, 4}}) {
      const Buffer array(static_cast<DType>(code), extents);
      for (std::size_t k = 0; k < array.byte_size(); ++k) array.mutable_data()[k] = std::byte{k % 3 == 0};
      const Buffer back = read("b.npy", written("a.npy", array));
      ASSERT_EQ(back.dtype(), array.dtype());
      ASSERT_EQ(back.extents(), extents);
      EXPECT_TRUE(std::equal(array.data(), array.data() + array.byte_size(), back.data()));
    }
  }
}

TEST_F(Npy, ReadsEveryVersionAndOtherWritersSpelling) {
  for (const char version : {'\1', '\2', '\3'}) {
    const Buffer array =
        read("a.npy", npy_with(R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})", "ab", version));
    EXPECT_THAT(array.extents(), ElementsAre(1, 2));
    EXPECT_THAT(array.to_vector<std::uint8_t>(), ElementsAre('a', 'b'));
  }
}

TEST_F(Npy, ReadsBigEndian) {
  EXPECT_THAT(read("a.npy", npy(">i2", "2,", "\1\2\xff\xfe")).to_vector<std::int16_t>(), ElementsAre(258, -2));
  EXPECT_THAT(read("a.npy", npy(">f8", "", "\x3f\xf8\0\0\0\0\0\0"s)).to_vector<double>(), ElementsAre(1.5));
  EXPECT_THAT(read("a.npy", npy(">c8", "", "\x3f\x80\0\0\xc0\0\0\0"s)).to_vector<std::complex<float>>(),
              ElementsAre(std::complex<float>(1, -2)));
}

TEST_F(Npy, ReadsFortranOrderAcrossBlocks) {
  std::vector<int> stored(std::size_t{30} * 50 * 70);
  std::iota(stored.begin(), stored.end(), 0);
  const auto values = read("a.npy", npy("<i4", "30, 50, 70", bytes_of(stored), true)).to_vector<int>();
  for (int at = 0; at < std::ssize(values); ++at) {
    ASSERT_EQ(values[at], at / (50 * 70) + 30 * (at / 70 % 50) + 30 * 50 * (at % 70));
  }
}

TEST_F(Npy, WidensFloat16) {
  const std::string data = bytes_of<std::uint16_t>({0x3c00, 0xc100, 0x0001, 0x7bff, 0xfc00, 0x7e00});
  EXPECT_THAT(read("a.npy", npy("<f2", "6,", data)).to_vector<float>(),
              ElementsAre(1, -2.5, 0x1p-24, 65504, -INFINITY, ::testing::IsNan()));
}

TEST_F(Npy, NormalisesBooleans) {
  const Buffer array = read("a.npy", npy("|b1", "3,", "\0\2\xff"s));
  EXPECT_EQ(std::string(reinterpret_cast<const char*>(array.data()), 3), "\0\1\1"s);
}

TEST_F(Npy, RefusesOtherTypesByName) {
  EXPECT_REFUSED(read("a.npy", npy("|O", "1,", "")), "a.npy: object arrays ('|O') are not supported");
  EXPECT_REFUSED(read("a.npy", npy("<U3", "1,", "")), "string arrays");
  EXPECT_REFUSED(read("a.npy", npy("<c32", "1,", "")), "long double arrays");
  EXPECT_REFUSED(read("a.npy", npy("<f16", "1,", "")), "long double arrays");
  EXPECT_REFUSED(read("a.npy", npy_with("{'descr': [('a', '<f4')]}", "")), "structured arrays");
}

TEST_F(Npy, HoldsTheShapeAgainstTheFileSize) {
  EXPECT_REFUSED(read("a.npy", npy("<f4", "4000000, 4000000", "")), "cut short: the shape [4000000, 4000000] needs");
  EXPECT_REFUSED(read("a.npy", npy("<f4", "4294967296, 4294967296", "")), "too large to address");
  EXPECT_REFUSED(read("a.npy", npy("|u1", "2,", "abc")), "needs 2 bytes, but 3 follow");
  const std::string whole = npy("<i2", "2,", "abcd");
  for (std::size_t size = 0; size < whole.size(); ++size) EXPECT_REFUSED(read("a.npy", whole.substr(0, size)), "a.npy");
}

TEST_F(Npy, RefusesADamagedHeader) {
  EXPECT_REFUSED(read("a.npy", "1,2,3,4,5\n"), "not an npy file");
  EXPECT_REFUSED(read("a.npy", npy_with("{}", "", 4)), "version 4.0 is not supported");
  EXPECT_REFUSED(read("a.npy", "\x93NUMPY\2\0\xff\xff\xff\xff"s), "over the limit");
  EXPECT_REFUSED(read("a.npy", npy("<f4", "-1,", "")), "expected an extent");
  EXPECT_REFUSED(read("a.npy", npy_with("{'descr': '<f4', 'shape': ()}", "")), "lacks the key 'fortran_order'");
  EXPECT_REFUSED(read("a.npy", npy_with("{'shape': (), 'shape': ()}", "")), "unexpected key 'shape'");
}

}  // namespace
}  // namespace weft::formats
