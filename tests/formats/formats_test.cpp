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
  EXPECT_TRUE(is_table("a.TXT") && is_archive("a.Npz") && is_raw("a.bin") && is_raw("-") && is_plot("a.SVG"));
  EXPECT_FALSE(is_table("a.npy") || is_archive("a.npy") || is_raw("./-") || is_plot("a.png"));
}

TEST_F(Formats, NamesWhatIsNotAFile) {
  EXPECT_REFUSED(read_array(scratch / "absent.npy"), "absent.npy: No such file or directory");
  EXPECT_REFUSED(read_array(scratch.folder()), "it is a folder");
  for (const char* name : {"a.npy", "a.png", "a.pqr", "a.csv", "a.npz", "a.jpg", "a.tif", "a.h5"}) {
    EXPECT_REFUSED(read(name, ""), std::string(name) + ": the file is empty");
  }
}

TEST_F(Formats, NamesAFormatThatItLacksAndOffersTheOthers) {
  EXPECT_REFUSED(read("a.webp", "x"), "a.webp: unknown extension '.webp'; use one of .npy, .npz, .csv");
  EXPECT_REFUSED(read("a", "x"), "it has no extension");
  EXPECT_REFUSED(read("a.XLSX", "x"), "save the sheet as CSV");
  EXPECT_REFUSED(read("a.pdb", "x"), "a PDB file has no charges");
  EXPECT_REFUSED(read("a.dx", "x"), "written but not read");
  EXPECT_REFUSED(check_writable("a.pqr", DType::float32, 2), "read but not written; use one of .npy, .npz");
  EXPECT_REFUSED(check_writable("a.mzML", DType::float32, 1), "written only from an input that does");
}

TEST_F(Formats, RefusesAnOptionThatDoesNotApply) {
  const auto path = scratch.write("a.npy", "x");
  EXPECT_REFUSED(read_array(path, {.layout = Layout{}}), "a layout is only for .bin files");
  EXPECT_REFUSED(read_array(path, {.columns = {"mz"}}), "columns can be chosen only from a .csv");
}

TEST_F(Formats, RefusesComplexNumbersByName) {
  for (const char* name : {"a.png", "a.jpg", "a.dx", "a.svg"}) {
    EXPECT_REFUSED(check_writable(name, DType::complex128, 3), "not complex128");
  }
}

}  // namespace
}  // namespace weft::formats
