#include <fmt/core.h>

#include "fixtures.hpp"

namespace weft::formats {
namespace {

using ::testing::ElementsAre;
using namespace std::string_literals;

class Pqr : public FormatTest {
 protected:
  std::vector<float> atoms(std::string_view text) const { return read("a.pqr", text).to_vector<float>(); }
};

constexpr const char* good = "ATOM 1 N ALA 1 1.5 -2.25 3.0 -0.5 1.8\n";

TEST_F(Pqr, ReadsEveryLayout) {
  for (const char* line : {
           "ATOM      1  N   ALA     1       1.500  -2.250   3.000 -0.5000 1.8000",
           "ATOM      1  N   ALA A   1       1.500  -2.250   3.000 -0.5000 1.8000           N",
           "ATOM      1  N   ALA A1000B      1.500  -2.250   3.000 -0.50  1.80           O1-",
           "HETATM10662 HD21AASN A  -3       1.500  -2.250   3.000 -0.5000 1.8000 ZN",
           "ATOM 1 N ALA 2 52 A 1.5-2.25 3-0.5 1.8",
           "  atom\t1\tO5'\tDC5\t1\t+1.5\t-225e-2\t3.\t-.5\t0",
       }) {
    EXPECT_THAT(atoms(line), ElementsAre(1.5, -2.25, 3, -0.5)) << line;
  }
  EXPECT_THAT(atoms("ATOM 1 I ION 1 0 0 0 1 3"), ElementsAre(0, 0, 0, 1));
}

TEST_F(Pqr, PartsTouchingCoordinates) {
  EXPECT_THAT(atoms("ATOM      1  N   ALA A   1    -100.500-200.250-300.000 -0.5000 1.8000"),
              ElementsAre(-100.5, -200.25, -300, -0.5));
  EXPECT_THAT(atoms("ATOM      1  N   ALA A   1    1000.5002000.2503000.000  0.5000 1.8000"),
              ElementsAre(1000.5, 2000.25, 3000, 0.5));
}

TEST_F(Pqr, SkipsOtherRecordsWithAnyLineEnd) {
  const std::string atom = replaced(good, "\n", "");
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const std::string text = fmt::format("\xef\xbb\xbf{0}{1}REMARK 1.0 2.0 3.0 4.0 5.0{1}{1}{0}{1}", atom, end);
    EXPECT_THAT(read("a.pqr", text + "END").extents(), ElementsAre(2, 4));
    EXPECT_REFUSED(atoms(text + "ATOM 3"), "a.pqr, line 5: a field is missing");
  }
}

TEST_F(Pqr, NeverShiftsTheFields) {
  for (const char* line : {
           "ATOM 2 N ALA 1 1.5 -2.25 3.0 0.5",
           "ATOM 2 N DC5 1 1.5 -2.25 3.0 0.5",
           "ATOM 2 N ALA 1 7 1.5 -2.25 3.0 0.5",
           "ATOM 2 N ALA A 1 1 2 3 1",
           "ATOM 2 N DC5 1 1 2 3 1",
           "ATOM 2 N ALA 1 1.5 -2.25 3.0 0.5 1.8 9.9",
           "ATOM 2 N ALA 1 1.5 -2.25 3.0 0.5 1.8ATOM 3 N ALA 1 1.5 -2.25 3.0 0.5 1.8",
       }) {
    EXPECT_REFUSED(atoms(good + std::string(line)), "line 2: a field is missing or extra") << line;
  }
}

TEST_F(Pqr, NamesABadValue) {
  EXPECT_REFUSED(atoms(replaced(good, "-2.25", "-2,25")), "line 1: '-2,25' is not a number for y");
  EXPECT_REFUSED(atoms(replaced(good, "-0.5", "nan")), "'nan' is not a number for charge");
  EXPECT_REFUSED(atoms(replaced(good, "1.5", "1e99")), "'1e99' is not a number for x");
  EXPECT_REFUSED(atoms(replaced(good, "1.8", "-1.8")), "the radius is negative");
  EXPECT_REFUSED(atoms(good + replaced(good, "ATOM", "TOM")), "line 2: this looks like an atom");
  EXPECT_REFUSED(atoms("\"" + replaced(good, "\n", "\"")), "line 1: this looks like an atom");
}

TEST_F(Pqr, TellsAPdbFileThatItHasNoCharges) {
  const std::string pdb = "ATOM      1  N   ALA A   1       1.500  -2.250   3.000  1.00 20.00           N\n";
  EXPECT_REFUSED(atoms(pdb), "a PDB file, which has no charges");
  EXPECT_REFUSED(atoms(replaced(pdb, " 20.00", "120.00")), "a PDB file, which has no charges");
  EXPECT_REFUSED(atoms(pdb.substr(0, 54)), "the atom has no charge, as in a PDB file");
  EXPECT_EQ(atoms(pdb + replaced(pdb, " 1.00", "-1.00")).back(), -1);
}

TEST_F(Pqr, RefusesAnythingButOneMolecule) {
  EXPECT_REFUSED(atoms("REMARK nothing\nEND\n"), "a.pqr: the file has no atoms");
  EXPECT_REFUSED(atoms("MODEL 1\n"s + good + "ENDMDL\nMODEL 2\n" + good), "line 4: a second MODEL");
  EXPECT_REFUSED(atoms("ATOM\0"s), "the file is binary");
}

TEST_F(Pqr, ReadsUtf16) {
  std::string wide = "\xff\xfe";
  for (const char letter : std::string_view(good)) wide += {letter, 0};
  EXPECT_EQ(atoms(wide), atoms(good));
}

}  // namespace
}  // namespace weft::formats
