#include <complex>

#include "fixtures.hpp"

namespace weft::formats {
namespace {

using ::testing::ElementsAre;

class Npz : public FormatTest {
 protected:
  std::string archive(const NamedArrays& arrays) const {
    AtomicFile file(scratch / "out.npz");
    write_archive(file, arrays);
    file.commit();
    return scratch.read("out.npz");
  }

  /// An archive of one stored member, with its sizes in zip64 fields as NumPy writes them.
  static std::string stored(const std::string& name, const std::string& content, std::uint64_t claimed = 0) {
    const auto shorts = bytes_of<std::uint16_t>;
    const auto words = bytes_of<std::uint32_t>;
    const auto crc =
        static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()));
    const std::string common =
        shorts({45, 0, 0, 0, 33}) + words({crc, ~0U, ~0U}) + shorts({static_cast<std::uint16_t>(name.size()), 20});
    const std::string sizes =
        shorts({1, 16}) + bytes_of<std::uint64_t>({std::max(claimed, content.size()), content.size()});
    const std::string member = "PK\3\4" + common + name + sizes + content;
    const std::string entry = "PK\1\2" + shorts({45}) + common + std::string(14, '\0') + name + sizes;
    return member + entry + "PK\5\6" + shorts({0, 0, 1, 1}) +
           words({static_cast<std::uint32_t>(entry.size()), static_cast<std::uint32_t>(member.size())}) + shorts({0});
  }

  std::string npy() const { return written("a.npy", array_of<std::uint8_t>({'x', 'y', 'z'}, {3})); }
};

TEST_F(Npz, ArraysComeBackInOrder) {
  const NamedArrays arrays{{"z", array_of<std::complex<double>>({{1, 2}}, {})},
                           {"größe", Buffer(DType::int16, {0, 3})},
                           {"flat", array_of(std::vector<float>(100'000, 7), {100'000})}};
  const std::string bytes = archive(arrays);
  EXPECT_LT(bytes.size(), 2000);
  EXPECT_EQ(bytes.substr(10, 4), bytes_of<std::uint16_t>({12 << 11, 33})) << "the time must not be the clock's";
  const NamedArrays back = read_archive(scratch / "out.npz");
  ASSERT_EQ(back.size(), arrays.size());
  for (std::size_t k = 0; k < back.size(); ++k) {
    EXPECT_EQ(back[k].first, arrays[k].first);
    EXPECT_EQ(written("a.npy", back[k].second), written("a.npy", arrays[k].second));
  }
  EXPECT_REFUSED(read("a.npz", bytes), "a.npz: the archive holds 3 arrays ('z', 'größe', ...) where one is wanted");
}

TEST_F(Npz, OneArrayStandsForItself) {
  EXPECT_THAT(read("a.npz", written("b.npz", array_of<int>({4}, {1}))).to_vector<int>(), ElementsAre(4));
  EXPECT_THAT(read("a.npz", stored("x.npy", npy())).to_vector<std::uint8_t>(), ElementsAre('x', 'y', 'z'));
}

TEST_F(Npz, NamesTheMemberAtFault) {
  EXPECT_REFUSED(read("a.npz", stored("x.npy", replaced(npy(), "'|u1'", "'|O' "))), "a.npz, array 'x': object arrays");
  EXPECT_REFUSED(read("a.npz", replaced(stored("x.npy", npy()), "xyz", "xyy")), "array 'x': the zip data are damaged");
  EXPECT_REFUSED(read("a.npz", stored("notes.txt", "hello")), "'notes.txt' in the archive is not an npy file");
  EXPECT_REFUSED(read("a.npz", stored("x.npy", npy(), 1ULL << 40)), "claims 1.0 TiB, more than the file can hold");
  EXPECT_REFUSED(read("a.npz", stored("x.npy", npy()).substr(0, 200)), "not an npz file, or one that is cut short");
}

}  // namespace
}  // namespace weft::formats
