#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <complex>
#include <random>

#include "fixtures.hpp"

namespace weft::formats {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsNan;
using namespace std::string_literals;

class Table : public FormatTest {
 protected:
  Contents table(std::string_view text, const std::vector<std::string>& columns = {}) const {
    return read_array(scratch.write("t.csv", text), {.columns = columns});
  }

  std::vector<double> values(std::string_view text, const std::vector<std::string>& columns = {}) const {
    return table(text, columns).array.to_vector<double>();
  }

  void expect_warning(std::string_view text, const std::vector<double>& wanted, const std::string& words) const {
    const Contents got = table(text);
    EXPECT_THAT(got.array.to_vector<double>(), ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), wanted)) << text;
    EXPECT_THAT(got.warnings, ElementsAre(HasSubstr(words))) << text;
  }
};

TEST_F(Table, ReadsEveryOrdinaryFormWithoutAWarning) {
  for (const char* text : {
           "1100.25,7\n1100.5,-150",
           "\xef\xbb\xbfmz,i\r\n1100.25,7\r\n1100.5,-1.5e2\r\n,\r\n\x1a",
           "mz,i\r1100.25, 7\r+1100.5, -1.5D+2\r",
           "mz;i\n1100,25;7\n1100,5;\u2212150\n",
           "mz;i\n1.100,25;7\n1.100,5;-150\n",
           "mz;i;\n1 100,25;7;\n1\u202f100,5;-150;\n",
           "mz;i\n1'100.25;7\n1'100.5;-150\n",
           "mz,i\n\"1,100.25\",7\n\"1,100.5\",-150\n",
           "\"mz\",\"i\"\n\"1100,25\",\"7\"\n\"1100,5\",\"-150\"\n",
           "Sample 4, run 2\n\nMZ\tI\n1100.25\t7\n\n1100.5\t-150\n",
           "Report,,\nPoints,2,\n,,\nmz,i,\n1100.25,7,\n1100.5,-150,\n",
           "# export\n  1100.25    7 # base\n% note\n  1100.5 \t-150",
           "1100,25 7\n1100,5 -150\n",
           "5\" column\nm/z   Peak area\n---   ---------\n1100.25 7\n1100.5 -150\n",
           "| mz | i |\n|---|---|\n| 1100.25 | 7 |\n| 1100.5 | -150 |\n",
           "sep=:\nmz:i\n1100.25:7\n1100.5:-150\n",
           "mz,i\n(Da),(counts)\n1100.25,7\n1100.5,-150\n",
       }) {
    const Contents got = table(text);
    EXPECT_THAT(got.array.extents(), ElementsAre(2, 2)) << text;
    EXPECT_THAT(got.array.to_vector<double>(), ElementsAre(1100.25, 7, 1100.5, -150)) << text;
    EXPECT_THAT(got.warnings, IsEmpty()) << text;
  }
}

TEST_F(Table, ReadsNamesInEveryEncoding) {
  const auto names = [&](std::string_view text) { return table(text).annotations.columns; };
  const std::string latin = "t,H\xf6he\n1,2\n";
  std::string little;
  std::string big;
  for (const char letter : latin) {
    little += {letter, 0};
    big += {0, letter};
  }
  for (const std::string& text : {latin, "t,Höhe\n1,2\n"s, "\xff\xfe" + little, little, "\xfe\xff" + big, big}) {
    EXPECT_THAT(names(text), ElementsAre("t", "Höhe"));
  }
  EXPECT_THAT(names("\"m/z\r\n(Da)\",\"a \"\"b\"\", c\"\n1,2\n"), ElementsAre("m/z (Da)", "a \"b\", c"));
  EXPECT_THAT(names("# x y\n1 2\n"), ElementsAre("x", "y"));
  EXPECT_THAT(names("1,2\n"), IsEmpty());
  EXPECT_REFUSED(table("\xff\xfe" + little + "x"), "t.csv: the file is binary, or damaged text");
  EXPECT_REFUSED(table("PK\3\4"), "a workbook or a zip archive");
}

TEST_F(Table, OneColumnIsAVector) {
  EXPECT_THAT(table("level\n1.5\n2\n").array.extents(), ElementsAre(2));
  EXPECT_THAT(values("level\n1,5\n2,25\n3\n"), ElementsAre(1.5, 2.25, 3));
  EXPECT_THAT(values("sep=;\n1,5\n2,25\n"), ElementsAre(1.5, 2.25));
  EXPECT_THAT(values("1,5\n2,25\n"), ElementsAre(1, 5, 2, 25));
  EXPECT_THAT(values("a,b\n1,05\n"), ElementsAre(1, 5));
}

TEST_F(Table, RefusesWhatCanBeReadInTwoWays) {
  EXPECT_REFUSED(table("level\n1,5\n2,25\n"), "line 2: '1,5' may be two columns, or one number with a decimal comma");
  EXPECT_REFUSED(table("1,5\n2,05\n"), "may be two columns");
  EXPECT_REFUSED(table("1,2\n3,4\n5\n"), "may be two columns");
  EXPECT_REFUSED(table("1\t1,234\n2\t5,678\n"),
                 "line 1, column 2: the comma in '1,234' may mark decimals or thousands");
  EXPECT_REFUSED(table("1,5;2\n3.5;4\n"), "line 2, column 1: '3.5' has another decimal mark than '1,5' on line 1");
  EXPECT_REFUSED(table("mz,i\n100,25,7\n100,5,8\n"), "line 1: the header names 2 columns, but the next row has 3");
  expect_warning("1;1,234\n", {1, 1.234}, "'1,234' and its like were read as decimals");
  expect_warning("1.234;7\n0,5;8\n", {1234, 7, 0.5, 8}, "'1.234' was read as 1234");
}

TEST_F(Table, NamesABadCellWhereverItStands) {
  EXPECT_REFUSED(table("1,2\n3,4\n5,oops\n7,8\n"), "t.csv, line 3, column 2: 'oops' is not a number");
  EXPECT_REFUSED(table("1,2\n3,4\n5,oops\n"), "line 3, column 2: 'oops'");
  EXPECT_REFUSED(table("1,2\n3,4\noops,6\n"), "line 3, column 1: 'oops'");
  EXPECT_REFUSED(table("1O0,2\n3,4\n"), "line 1, column 1: '1O0'");
  EXPECT_REFUSED(table("a,b\noops,2\n3,4\n"), "line 2, column 1 ('a'): 'oops'");
  EXPECT_REFUSED(table("a\n#DIV/0!\n3\n"), "line 2, column 1 ('a'): '#DIV/0!'");
  EXPECT_REFUSED(table("\"a\nb\",c\n1,2\n#####,4\n"), "line 4, column 1 ('a b'): '#####'");
  for (const char* cell : {"12%", "$5", "(5)", "5-", "1e999", "0x10", "1.2.3", "--1", "1 2", "2024-01-05", "€5"}) {
    EXPECT_REFUSED(table(fmt::format("a;b\n1;{0}\n2;{0}\n", cell)), fmt::format("'{}' is not a number", cell));
  }
}

TEST_F(Table, RefusesRaggedRowsAndEmptyTables) {
  EXPECT_REFUSED(table("1.5,2\n3,4,5\n6,7\n"), "line 2: the row has 3 cells, but the table has 2 columns: 3,4,5");
  EXPECT_REFUSED(table("1 2 3\n4 5\n"), "line 2: the row has 2 cells");
  EXPECT_REFUSED(table("a,b\n"), "line 1: there are no numbers");
  EXPECT_REFUSED(table("# a\n\n"), "only empty rows and comments");
  EXPECT_REFUSED(table("sep=,\n1" + std::string(1 << 20, ',')), "more than the limit of 1048576 columns");
}

TEST_F(Table, RefusesRowsThatCannotFillTheArrayBeforeItAllocates) {
  std::string text = "sep=,\n";
  for (int k = 0; k < 100'000; ++k) text += "1,";
  for (int k = 0; k < 200'000; ++k) text += "\n1";
  EXPECT_REFUSED(table(text), "line 3: the row has 1 cell, but the table has 100000 columns");
}

TEST_F(Table, ReadsMissingAndSpecialValues) {
  expect_warning("a,b\n#N/A,2\n3,\nNA,-\n", {NAN, 2, 3, NAN, NAN, NAN},
                 "line 2, column 1 ('a'): this and 3 more missing values were read as NaN");
  EXPECT_THAT(values("NaN -Inf Infinity 1.#INF00 -1.#IND ∞"),
              ElementsAre(IsNan(), -INFINITY, INFINITY, INFINITY, IsNan(), INFINITY));
}

TEST_F(Table, WarnsOfWhatItSkipsThatCouldBeData) {
  expect_warning("1,2\n3,4\nTotal,6\nExported by Ann\n", {1, 2, 3, 4}, "line 3: the rows from here on were skipped");
  expect_warning("oops,2\n3,4\n", {3, 4}, "line 1: this row was taken as the header, though it has numbers");
  expect_warning("level\nabout 2\n3\n", {3}, "line 2: this row was taken as the header, though the row above");
  expect_warning("1\n\n3\n", {1, 3}, "line 3: empty rows");
  expect_warning("id,x,note\na,1,\nb,2,\"fine,\nreally\"\n", {1, 2},
                 "left out as text: column 1 ('id'), column 3 ('note')");
}

TEST_F(Table, AWordMayStartWithALetterOfAnyScript) {
  expect_warning("x,unit\n1,é\n2,克\n3,кг\n", {1, 2, 3}, "left out as text: column 2 ('unit')");
}

TEST_F(Table, ChoosesColumnsByNameOrNumber) {
  const std::string text = "day,mz,I,i\n2024-01-05,100.5,7,8\n2024-01-06,101,9,10\n";
  EXPECT_THAT(values(text, {"i", "MZ", "3"}), ElementsAre(8, 100.5, 7, 10, 101, 9));
  EXPECT_THAT(table(text, {"2"}).annotations.columns, ElementsAre("mz"));
  EXPECT_REFUSED(table(text, {"m/z"}), "unknown column 'm/z' (did you mean 'mz'?)");
  EXPECT_REFUSED(table(text, {"0"}), "there is no column 0; the columns are numbered 1 to 4");
  EXPECT_REFUSED(table("a,a\n1,2\n", {"a"}), "2 columns are named 'a'");
  EXPECT_REFUSED(table("1,2\n", {"a"}), "no header names a column 'a'");
}

TEST_F(Table, WritesTheFewestDigits) {
  EXPECT_EQ(written("a.csv", array_of<float>({3, 0.1F, 1e10F, -0.0F, NAN, 1e20F}, {3, 2}), {.columns = {"x", "y"}}),
            "x,y\n3,0.1\n10000000000,-0\nnan,1e+20\n");
  EXPECT_EQ(written("a.tsv", array_of<std::int8_t>({1, -2}, {1, 2})), "1\t-2\n");
  EXPECT_EQ(written("a.txt", array_of<std::uint64_t>({~0ULL}, {})), "18446744073709551615\n");
  EXPECT_EQ(written("a.csv", array_of<std::complex<float>>({{1, -2}}, {1})), "real,imag\n1,-2\n");
  EXPECT_REFUSED(check_writable("a.csv", DType::float32, 3), "a table has at most 2 axes, not 3");
}

TEST_F(Table, AnyDoubleComesBackExactly) {
  std::mt19937_64 random(1);
  std::vector<double> numbers;
  while (numbers.size() < 9000) {
    if (const auto number = std::bit_cast<double>(random()); !std::isnan(number)) numbers.push_back(number);
  }
  for (const char* name : {"a.csv", "a.TSV"}) {
    EXPECT_EQ(read(name, written(name, array_of(numbers, {3000, 3}))).to_vector<double>(), numbers);
  }
}

TEST_F(Table, AHeaderCannotBecomeAFormulaOrData) {
  const std::vector<std::string> names{"#a", "=1+1", " @b", "c;-d", "\"+e", "7", "f-g"};
  const std::string text = written("a.csv", array_of<int>({1, 2, 3, 4, 5, 6, 7}, {1, 7}), {.columns = names});
  EXPECT_EQ(text, "\"#a\",'=1+1,'@b,\"c;'-d\",\"\"\"'+e\",'7,f-g\n1,2,3,4,5,6,7\n");
  EXPECT_EQ(table(text).annotations.columns.at(1), "=1+1");
}

TEST_F(Table, IsWrittenInPieces) {
  AtomicFile file(scratch / "a.csv");
  TableWriter writer(file, {"scan", "mz"});
  writer.append(array_of<double>({0, 1.5}, {1, 2}));
  writer.append(Buffer(DType::float64, {0, 2}));
  writer.append(array_of<int>({2, 7}, {1, 2}));
  EXPECT_ERROR(InternalError, writer.append(array_of<int>({1}, {1})), "has 2 columns, but was given int32 [1]");
  file.commit();
  EXPECT_EQ(scratch.read("a.csv"), "scan,mz\n0,1.5\n2,7\n");
}

TEST_F(Table, KeepsTheOrderOfManyRowsAndTellsTheFirstFault) {
  std::string text;
  std::vector<double> wanted;
  for (int k = 0; k < 3 * 4096; ++k) {
    text += k % 5000 == 4999 ? fmt::format("# a comment\n+{}\n", k) : fmt::format("{}\n", k);
    wanted.push_back(k);
  }
  EXPECT_EQ(values(text), wanted);
  EXPECT_REFUSED(values(text + "1x\n" + text + "2y\n" + text), "line 12291, column 1: '1x' is not a number");
}

TEST_F(Table, AFooterMayHaveAnyLengthAndAddsNoColumn) {
  std::string text = "time,level,\n1,0.5,\n2,0.25,\n\nGain set, from 4, to 8\n";
  for (int line = 0; line < 9000; ++line) text += "Filter  none\n";
  expect_warning(text, {1, 0.5, 2, 0.25}, "line 5: the rows from here on were skipped as a footer");
}

TEST_F(Table, LeavesOutTheRowNamesOfR) {
  for (const char* text : {
           "\"mass\" \"height\"\n\"1\" 400.5 17\n\"2\" 401.5 19\n",
           "\"\",\"mass\",\"height\"\n\"1\",400.5,17\n\"2\",401.5,19\n",
           "\"mass\",\"height\"\n\"7\",400.5,17\n\"3\",401.5,19\n",
           "mass\theight\n1\t400.5\t17\n2\t401.5\t19\n",
           "mass height\nfirst 400.5 17\nsecond 401.5 19\n",
       }) {
    expect_warning(text, {400.5, 17, 401.5, 19}, "left out as text: column 1");
    EXPECT_THAT(values(text, {"height"}), ElementsAre(17, 19)) << text;
  }
}

TEST_F(Table, NeverRoundsAWholeNumber) {
  EXPECT_THAT(table("id;n\n9007199254740993;-1\n\"1 000\";2\n").array.to_vector<std::int64_t>(),
              ElementsAre(9007199254740993, -1, 1000, 2));
  EXPECT_THAT(table("18446744073709551615\n").array.to_vector<std::uint64_t>(), ElementsAre(~0ULL));
  EXPECT_REFUSED(table("t,v\n1,0.5\n9007199254740993,0.5\n"),
                 "line 3, column 1 ('t'): '9007199254740993' has more digits than float64 holds");
  EXPECT_THAT(values("t,v\n9007199254740993,0.5\n", {"v"}), ElementsAre(0.5));
  EXPECT_THAT(values("602214076000000000000000,9007199254740993.0,9007199254740994\n"),
              ElementsAre(6.02214076e23, 0x1p53, 0x1p53 + 2));
}

}  // namespace
}  // namespace weft::formats
