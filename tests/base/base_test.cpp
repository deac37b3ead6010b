#include <gtest/gtest.h>

#include "base/atomic_file.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"
#include "weft/buffer.hpp"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;

TEST(Buffer, AViewSharesTheCallersMemoryAndACopyDoesNot) {
  std::vector<float> elements{1, 2, 3, 4};
  const Buffer view = Buffer::view(elements, {2, 2});
  const Buffer copy = Buffer::copy_of(elements);
  elements[3] = 9;
  EXPECT_EQ(view.values<float>()[3], 9);
  EXPECT_EQ(copy.values<float>()[3], 4);
}

TEST(Buffer, MisuseIsNamed) {
  const std::vector<float> elements{1, 2, 3};
  EXPECT_REFUSED(Buffer::view(elements).values<double>(), "holds float32, not float64");
  EXPECT_REFUSED(Buffer::view(elements).mutable_data(), "constant memory");
  EXPECT_REFUSED(Buffer::view(elements, {2, 2}), "3 elements cannot take the shape [2, 2]");
  EXPECT_REFUSED(Buffer(DType::int8, {2, -1}), "negative extent");
  EXPECT_REFUSED(Buffer(DType::int8, {1LL << 40, 1LL << 40}), "too large to address");
  EXPECT_ERROR(RunError, Buffer(DType::int8, {1LL << 50}), "out of memory: cannot allocate 1.0 PiB");
}

TEST(AtomicFile, LeavesNothingUnlessCommitted) {
  const Scratch scratch;
  scratch.write("kept", "old");
  {
    AtomicFile file(scratch / "kept");
    file.write(std::string(1 << 20, 'x'));
  }
  EXPECT_EQ(scratch.read("kept"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.folder()), {}), 1);
}

TEST(AtomicFile, FollowsALinkAndKeepsPermissions) {
  const Scratch scratch;
  fs::permissions(scratch.write("target", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("target", scratch / "link");
  AtomicFile file(scratch / "link");
  file.write("new");
  file.commit();
  EXPECT_TRUE(fs::is_symlink(scratch / "link"));
  EXPECT_EQ(scratch.read("target"), "new");
  EXPECT_EQ(fs::status(scratch / "target").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(AtomicFile, FailuresNameTheFile) {
  const Scratch scratch;
  EXPECT_REFUSED(AtomicFile(scratch / "absent/out"), "absent/out: No such file or directory");
  EXPECT_REFUSED(AtomicFile(scratch.folder()), "Is a directory");
  AtomicFile full("/dev/full");
  full.write("x");
  EXPECT_ERROR(RunError, full.commit(), "/dev/full: No space left on device");
}

TEST(Text, AnUnknownNameSuggestsANearOne) {
  const std::vector<std::string> known{"edge", "sigma"};
  EXPECT_EQ(unknown_name("parameter", "sigm", known),
            "unknown parameter 'sigm' (did you mean 'sigma'?); choose from edge, sigma");
  EXPECT_EQ(unknown_name("parameter", "radius", known), "unknown parameter 'radius'; choose from edge, sigma");
}

TEST(Process, CountsTheTimeOfWhatItWaitsFor) {
  const Process process({{"sh", "-c", "sh -c 'while :; do :; done'; exit"}});
  for (int attempt = 0; attempt < 3000 && process.ticks() < 10; ++attempt)
    process.ends_within(std::chrono::milliseconds(10));
  EXPECT_GE(process.ticks(), 10);
}

}  // namespace
}  // namespace weft::testing
