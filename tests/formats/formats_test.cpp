#include "fixtures.hpp"

namespace weft::formats {
namespace {

using Formats = FormatTest;

TEST_F(Formats, ExtensionsTakeAnyLetterCase) {
  EXPECT_EQ(read("A.NPY", written("b.Npy", array_of<float>({7}, {1}))).to_vector<float>(), std::vector<float>{7});
  EXPECT_TRUE(holds_spectra("run.mzml"));
  EXPECT_TRUE(holds_spectra("folder/RUN.MZML.GZ"));
  EXPECT_FALSE(holds_spectra("run.mzML/a.npy"));
  EXPECT_FALSE(holds_spectra("run.gz"));
}

TEST_F(Formats, NamesWhatIsNotAFile) {
  EXPECT_REFUSED(read_array(scratch / "absent.npy"), "absent.npy: No such file or directory");
  EXPECT_REFUSED(read_array(scratch.folder()), "it is a folder");
  for (const char* name : {"a.npy", "a.png", "a.pqr", "a.mzML"}) {
    EXPECT_REFUSED(read(name, ""), std::string(name) + ": the file is empty");
  }
}

TEST_F(Formats, NamesAFormatThatItLacksAndOffersTheOthers) {
  EXPECT_REFUSED(read("a.tiff", "x"), "a.tiff: unknown extension '.tiff'; use one of .npy, .png, .pqr, .mzML");
  EXPECT_REFUSED(read("a", "x"), "it has no extension");
  EXPECT_REFUSED(read("a.csv", "x"), "text tables are not supported");
  EXPECT_REFUSED(read("a.npz", "x"), "npz archives are not supported");
  EXPECT_REFUSED(read("a.JPG", "x"), "JPEG is not supported");
  EXPECT_REFUSED(read("a.bin", "x"), "raw binary files are not supported");
  EXPECT_REFUSED(read("a.pdb", "x"), "a PDB file has no charges");
  EXPECT_REFUSED(read("a.dx", "x"), "written but not read");
  EXPECT_REFUSED(check_writable("a.pqr", DType::float32, 2), "read but not written; use one of .npy, .png, .dx");
  EXPECT_REFUSED(check_writable("a.mzML", DType::float32, 1), "only as a copy of an mzML input");
}

}  // namespace
}  // namespace weft::formats
