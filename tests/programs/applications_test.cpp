// peaks, match and compress, against plain C++.
#include <map>

#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;

WEFT_DEVICE_SUITE(Applications, all_devices);

TEST_P(Applications, PeaksStandOnABaselineThatIsTakenOff) {
  const Array x = iota(3000, DType::float32);
  const auto bump = [&](double place, double height) { return height * exp(-square((x - place) / 4)); };
  const Array clean = 500 + x / 10 + bump(700, 100) + bump(1500, 3) + bump(2200, 40) + bump(3001, 90);
  std::mt19937 random(1);
  std::vector<float> noise(3000);
  std::ranges::generate(noise, [&] { return std::normal_distribution<float>()(random); });
  const Array signal = clean + array(noise);
  const std::vector<double> peaks = values<double>(library::peaks(signal, clean, 30));
  ASSERT_EQ(peaks.size(), 6);
  EXPECT_THAT((std::array{peaks[0], peaks[3]}), ElementsAre(700, 2200));
  EXPECT_NEAR(peaks[1], 100, 2);
  EXPECT_NEAR(peaks[5], peaks[4], 8);
  for (const int n : {0, 1, 2})
    EXPECT_THAT(eval(library::peaks(slice(signal, 0, 0, n), slice(clean, 0, 0, n)), device()).extents(),
                ElementsAre(0, 3));
}

std::vector<std::int64_t> match_plainly(const std::vector<int>& events, int attributes,
                                        const std::vector<int>& predicates) {
  std::vector<std::int64_t> matches;
  for (std::int64_t event = 0; event < std::ssize(events) / attributes; ++event) {
    std::map<int, bool> holds;
    for (std::size_t p = 0; p < predicates.size(); p += 4) {
      const int x = events[event * attributes + predicates[p + 1]];
      const int v = predicates[p + 3];
      holds.try_emplace(predicates[p], true).first->second &=
          std::array{x == v, x != v, x<v, x <= v, x> v, x >= v}.at(predicates[p + 2]);
    }
    for (const auto& [subscriber, all] : holds) {
      if (all) matches.insert(matches.end(), {event, subscriber});
    }
  }
  return matches;
}

Executable matcher(const Device& device) {
  const Array events = input("events", DType::int32, {"E", "A"});
  const Array predicates = input("predicates", DType::int32, {"P", 4});
  return compile(Program({events, predicates}, {{"matches", library::match(events, predicates)}}), device);
}

TEST_P(Applications, MatchesAsThePlainLoopDoes) {
  const Executable match = matcher(device());
  std::mt19937 random(5);
  const auto value = [&] {
    return std::array{INT32_MIN, INT32_MIN + 1, -1, 0, 1, 2, INT32_MAX - 1, INT32_MAX}.at(random() % 8);
  };
  // Many attributes make the batches short.
  for (const auto& [count, attributes, rows] :
       std::vector<std::array<int, 3>>{{0, 3, 5}, {5, 3, 0}, {1, 1, 1}, {333, 4, 90}, {4200, 520, 40}}) {
    if (attributes > 100 && GetParam().name != "cpu") continue;
    std::vector<int> events(static_cast<std::size_t>(count) * attributes);
    std::ranges::generate(events, value);
    std::vector<int> predicates;
    for (int k = 0; k < rows; ++k) {
      const int subscriber = k % 5 == 0 ? value() : static_cast<int>(random() % 30);
      predicates.insert(predicates.end(),
                        {subscriber, static_cast<int>(random() % attributes), static_cast<int>(random() % 6), value()});
    }
    const Results results = match.run(
        {{"events", Buffer::view(events, {count, attributes})}, {"predicates", Buffer::view(predicates, {rows, 4})}});
    EXPECT_EQ(results["matches"].to_vector<std::int64_t>(), match_plainly(events, attributes, predicates)) << count;
  }
}

TEST_P(Applications, MatchNamesAFaultyPredicate) {
  const auto run = [match = matcher(device())](std::vector<int> predicates) {
    return match.run(
        {{"events", Buffer::copy_of(std::vector<int>(4), {2, 2})}, {"predicates", Buffer::view(predicates, {2, 4})}});
  };
  EXPECT_REFUSED(run({0, 1, 0, 0, 0, 2, 0, 0}), "predicate 1 has the attribute 2, but the events have 2");
  EXPECT_REFUSED(run({0, 1, -1, 0, 0, 1, 6, 0}), "predicate 0 has the op -1");
}

TEST_P(Applications, CompressionKeepsEdgesAndColoursAtAnySize) {
  WEFT_SKIP_ON_FPGA("atan2");
  const Array image = input("image", DType::uint8, {"H", "W", 3});
  const Array error = library::decompress(library::compress(image, 64)) - cast(image, DType::float32);
  const Executable round_trip = compile(Program({image}, {{"error", sqrt(mean(square(error)))}}), device());
  for (const Shape& shape : {Shape{1, 1, 3}, Shape{3, 18, 3}, Shape{21, 22, 3}}) {
    const Array stripes = where((coordinate(shape, 1) + coordinate(shape, 0)) % 7 < 3, 140, 20);
    const Buffer pixels = eval(cast(stripes + coordinate(shape, 2) * (30 + coordinate(shape, 0)), DType::uint8));
    EXPECT_LT(round_trip.run({{"image", pixels}})["error"].values<float>()[0], 5);
  }
  EXPECT_REFUSED(round_trip.run({{"image", Buffer(DType::uint8, {0, 4, 3})}}), "the image has no pixels");
}

}  // namespace
}  // namespace weft::testing
