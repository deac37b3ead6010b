#include <cmath>
#include <limits>
#include <random>

#include "fixtures.hpp"
#include "formats/svg/trace.hpp"
#include "formats/xml/reader.hpp"

namespace weft::formats {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

class Plots : public FormatTest {
 protected:
  /// The picture's texts. Reading them shows that it is well formed.
  std::vector<std::string> texts_in(std::string_view name) const {
    XmlReader reader(scratch / name);
    XmlElement root = reader.enter().value_or(XmlElement());
    reader.read_content(root);
    std::vector<std::string> texts;
    for (const XmlElement& child : root.children) {
      if (child.tag.name == "text") texts.push_back(child.text);
    }
    return texts;
  }

  std::vector<std::string> texts(const Plot& plot) const {
    AtomicFile file(scratch / "a.svg");
    write_plot(file, plot);
    file.commit();
    return texts_in("a.svg");
  }
};

std::vector<std::string> tick_labels(double low, double high) {
  std::vector<std::string> labels;
  for (const Tick& tick : Axis({low, high}, 0, 100).ticks(4)) labels.push_back(tick.label);
  return labels;
}

TEST_F(Plots, TicksAreRoundAndDistinct) {
  EXPECT_THAT(tick_labels(-0.25, 0.45), ElementsAre("\u22120.2", "0", "0.2", "0.4"));
  EXPECT_THAT(tick_labels(1000.01, 1000.035), ElementsAre("1000.01", "1000.02", "1000.03"));
  EXPECT_THAT(tick_labels(0, 1.6e7), ElementsAre("0", "5e6", "1.0e7", "1.5e7"));
}

TEST_F(Plots, NanLeavesAGap) {
  const Axis axis({0, 10}, 0, 100);
  EXPECT_EQ(trace_path({}, std::vector<double>{1, 2, NAN, 4}, axis, axis), "M0.0 10.0h0L10.0 20.0M30.0 40.0h0");
}

TEST_F(Plots, ThinningKeepsEveryPeak) {
  std::mt19937 random(1);
  std::vector<double> y(200'000);
  std::vector<double> unordered(y.size());
  for (double& value : y) value = 40 + static_cast<double>(random() % 20);
  for (double& value : unordered) value = static_cast<double>(random() % y.size());
  y[12'345] = 99;
  y[12'346] = 1;
  for (const std::span<const double> x : {std::span<const double>(), std::span<const double>(unordered)}) {
    const std::string path = trace_path(x, y, Axis({0, 2e5}, 0, 1000), Axis({0, 100}, 0, 100));
    EXPECT_LT(path.size(), 100'000);
    EXPECT_THAT(path, ::testing::AllOf(::testing::ContainsRegex("[ V]99\\.0"), HasSubstr(" 1.0")));
  }
}

TEST_F(Plots, ShowsTheUsersTextAndLabelsTheHighestMarks) {
  const Plot plot{.title = "<b> & \"é\"",
                  .x_label = "m/z",
                  .x = array_of<float>({100, 150.25, 200}, {3}),
                  .lines = {{"raw", array_of<std::uint8_t>({1, 9, 2}, {3})}},
                  .marks = {{150.26, 8}, {150.25, 9}, {NAN, 1}},
                  .marks_name = "peaks"};
  EXPECT_THAT(texts(plot), IsSupersetOf({"<b> & \"é\"", "m/z", "raw", "peaks", "150.250"}));
  EXPECT_THAT(texts(plot), Not(::testing::Contains("150.260")));
}

TEST_F(Plots, AnyValuesGiveAPicture) {
  constexpr double most = std::numeric_limits<double>::max();
  for (const std::vector<double>& y :
       std::vector<std::vector<double>>{{}, {0}, {7, 7}, {NAN, INFINITY}, {-most, most}, {most}, {0, 5e-324}}) {
    EXPECT_THAT(written("a.svg", Buffer::copy_of(y)), Not(::testing::ContainsRegex("nan|inf")));
    EXPECT_GE(texts_in("a.svg").size(), 5);
  }
}

TEST_F(Plots, ATablesOrderedFirstColumnIsX) {
  written("a.svg", array_of<int>({500, 1, 600, 2}, {2, 2}), {.columns = {"mz", "counts"}});
  EXPECT_THAT(texts_in("a.svg"), IsSupersetOf({"mz", "counts", "550"}));
  EXPECT_REFUSED(written("a.svg", Buffer(DType::uint8, {9, 9})), "at most 8 columns, not the shape [9, 9]");
  EXPECT_REFUSED(check_writable("a.svg", DType::complex64, 1), "real numbers, not complex64");
  EXPECT_REFUSED(texts({.x = Buffer(), .lines = {{"y", array_of<int>({1}, {1})}}}), "has 1 points, but x has 0");
}

}  // namespace
}  // namespace weft::formats
