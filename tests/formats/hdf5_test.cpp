// python/tests/test_stack_files.py reads what h5py writes, and has it read these.
#include "fixtures.hpp"
#include "formats/paths.hpp"
#include "weft/files.hpp"

namespace weft::formats {
namespace {

using Hdf5 = FormatTest;

TEST_F(Hdf5, KeepsEveryTypeAndShape) {
  for (const DType type : all_types) {
    for (const Extents& extents : {Extents{}, {7}, {0, 3}, {4, 5, 7}}) {
      const Buffer array = numbered(type, extents);
      expect_same(read("b.h5", written("a.h5", array)), array);
    }
  }
}

TEST_F(Hdf5, IsWrittenAndReadInParts) {
  for (const Extents& extents : {Extents{1000}, {7, 300, 500}, {7, 2, 1, 30}})
    expect_parts("a.hdf5", numbered(DType::int16, extents));
}

TEST_F(Hdf5, APathNamesAFileAndADataset) {
  EXPECT_EQ(file_of("x/a.H5:/b/c.csv"), "x/a.H5");
  EXPECT_EQ(dataset_of("a.hdf5:b//c"), "/b/c");
  EXPECT_EQ(dataset_of("a.h5"), "");
  EXPECT_EQ(file_of("a.npy:/b"), "a.npy:/b");
  EXPECT_TRUE(is_hdf5("a.h5:/b.csv") && !is_table("a.h5:/b.csv"));
}

TEST_F(Hdf5, ADatasetJoinsTheOthersInItsFile) {
  const Buffer first = numbered(DType::int32, {3});
  const Buffer second = numbered(DType::float64, {2, 2});
  weft::write(scratch / "a.h5:/raw/first", second);
  weft::write(scratch / "a.h5:/second", second);
  weft::write(scratch / "a.h5:/raw/first", first);
  expect_same(weft::read(scratch / "a.h5:/raw/first"), first);
  expect_same(weft::read(scratch / "a.h5:/raw"), first);
  expect_same(weft::read(scratch / "a.h5:second"), second);
  EXPECT_REFUSED(weft::read(scratch / "a.h5"), "several datasets (/raw/first, /second); name one, as in ");
  EXPECT_REFUSED(weft::read(scratch / "a.h5:/third"), "its datasets: /raw/first, /second");
  EXPECT_REFUSED(weft::write(scratch / "a.h5:/raw", first), "that is a group");
  EXPECT_REFUSED(weft::write(scratch / "a.h5:/second/part", first), "/second is a dataset, and not a group");
  expect_same(weft::read(scratch / "a.h5:/second"), second);
}

TEST_F(Hdf5, DoesNotUndoAnotherProgramsChange) {
  const std::filesystem::path path = scratch / "a.h5:/mine";
  std::deque<AtomicFile> files = open_outputs({&path, 1});
  write_array(files[0], numbered(DType::int8, {2}));
  weft::write(scratch / "a.h5:/theirs", numbered(DType::int8, {3}));
  EXPECT_THAT([&] { commit_all(files); },
              ::testing::ThrowsMessage<RunError>(::testing::HasSubstr("another program has changed the file")));
  EXPECT_EQ(weft::read(scratch / "a.h5").size(), 3);
}

TEST_F(Hdf5, RefusesWhatIsNotWhole) {
  const std::string whole = written("a.h5", numbered(DType::uint16, {30, 40}));
  for (std::size_t size = 9; size < whole.size(); size += 97)
    EXPECT_REFUSED(read("cut.h5", whole.substr(0, size)), "cut short");
  EXPECT_REFUSED(read("b.h5", "a table, perhaps"), "b.h5: it is not an HDF5 file");
  EXPECT_REFUSED(weft::write(scratch / "b.h5:/x", numbered(DType::int8, {2})), "is not a whole HDF5 file");
  EXPECT_EQ(scratch.read("b.h5"), "a table, perhaps");
}

}  // namespace
}  // namespace weft::formats
