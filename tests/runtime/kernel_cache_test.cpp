#include "base/kernel_cache.hpp"

#include <gtest/gtest.h>

#include "support/scratch.hpp"
#include "weft/weft.hpp"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;

std::size_t compiled_with(const fs::path& cache) {
  const Executable ramp = compile(Program({}, {{"y", iota(100) * 3}}), Device("cpu", {.cache = cache}));
  EXPECT_EQ(ramp.run()["y"].values<std::int64_t>()[99], 297);
  return ramp.compiled();
}

TEST(KernelCache, ASecondCompileFindsTheCode) {
  const Scratch scratch;
  EXPECT_EQ(compiled_with(scratch.folder()), 1);
  EXPECT_EQ(compiled_with(scratch.folder()), 0);
}

TEST(KernelCache, DamageCostsOnlyARecompile) {
  const Scratch scratch;
  compiled_with(scratch.folder());
  const std::string name = fs::directory_iterator(scratch.folder())->path().filename();
  std::string flipped = scratch.read(name);
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {flipped, flipped.substr(0, 200), std::string()}) {
    scratch.write(name, damaged);
    EXPECT_EQ(compiled_with(scratch.folder()), 1);
    EXPECT_EQ(compiled_with(scratch.folder()), 0);
  }
}

TEST(KernelCache, AFolderThatCannotBeWrittenCostsOnlyARecompile) {
  const Scratch scratch;
  EXPECT_EQ(compiled_with(scratch.write("file", "") / "cache"), 1);
}

TEST(KernelCache, EvalOfOtherLengthsAndValuesAddsNothing) {
  const Scratch scratch;
  const Device device("cpu", {.cache = scratch.folder()});
  const auto entries_after = [&](int length) {
    const Array x = array(std::vector<float>(length, static_cast<float>(length)));
    EXPECT_EQ(eval(flip(x, 0) - mean(x), device).values<float>()[0], 0);
    return std::distance(fs::directory_iterator(scratch.folder()), {});
  };
  EXPECT_EQ(entries_after(100), entries_after(12'345));
}

TEST(KernelCache, TrimmingRemovesItsOwnOldestEntries) {
  const Scratch scratch;
  scratch.write("notes.txt", std::string(9000, 'x'));
  const KernelCache cache(scratch.folder(), 2500);
  for (const char* key : {"a", "b", "c"}) cache.store(key, std::string(1000, 'x'));
  for (const auto& [name, hours] : {std::pair{"a", 3}, {"b", 2}, {"c", 1}}) {
    fs::last_write_time(scratch / (name + std::string(".weft-kernel")),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }
  ASSERT_TRUE(cache.find("a"));
  cache.trim();
  EXPECT_TRUE(cache.find("a") && cache.find("c") && fs::exists(scratch / "notes.txt"));
  EXPECT_FALSE(cache.find("b"));
}

}  // namespace
}  // namespace weft::testing
