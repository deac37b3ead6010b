#include <fcntl.h>
#include <gtest/gtest.h>

#include "base/atomic_file.hpp"
#include "base/descriptor.hpp"
#include "base/kept_blocks.hpp"
#include "base/memory.hpp"
#include "base/process.hpp"
#include "base/shared_file.hpp"
#include "base/text.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"
#include "weft/buffer.hpp"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;

TEST(KeptBlocks, GivesBackABlockOfTheSameSizeAndNeverAddsToThePeak) {
  KeptBlocks kept(1000);
  void* const block = std::malloc(300);
  kept.keep(block, 300);
  for (const std::size_t bytes : {200, 400, 2000}) kept.keep(std::malloc(bytes), bytes);
  EXPECT_EQ(kept.bytes(), 900);
  EXPECT_EQ(kept.take(300), block);
  EXPECT_EQ(kept.take(100), nullptr);
  EXPECT_EQ(kept.bytes(), 400) << "the oldest makes room for a new block";
  kept.keep(std::malloc(700), 700);
  EXPECT_EQ(kept.bytes(), 700);
  std::free(block);
}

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

TEST(SpareMemory, HeedsControlGroupsOfEitherVersion) {
  const Scratch root;
  const auto put = [&](const std::string& name, std::string_view text) {
    fs::create_directories((root / name).parent_path());
    root.write(name, text);
  };
  put("proc/meminfo", "MemTotal: 100 kB\nMemAvailable: 80 kB\n");
  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job:1\n0::/user\n");
  EXPECT_EQ(spare_memory(root.folder()), 70 << 10);
  put("sys/fs/cgroup/user/memory.max", "17000\n");
  put("sys/fs/cgroup/user/memory.stat", "anon 1000\nfile 9000\n");
  EXPECT_EQ(spare_memory(root.folder()), 14000);
  put("sys/fs/cgroup/memory/slurm/job:1/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "10000\n");
  put("sys/fs/cgroup/memory/slurm/memory.stat", "rss 5\ntotal_cache 7000\ntotal_rss 2000\n");
  EXPECT_EQ(spare_memory(root.folder()), 7000);
}

TEST(SharedFile, AChangeThatKeepsInodeAndSizeGivesAnotherIdentity) {
  const Scratch scratch;
  const fs::path file = scratch.write("a", "old");
  fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  const std::string before = file_identity(file);
  EXPECT_EQ(file_identity(scratch.folder() / "." / "a"), before);
  EXPECT_NE(file_identity(scratch.write("a", "new")), before);
  EXPECT_EQ(file_identity(scratch / "absent"), "");
}

TEST(SharedFile, AWriteLocksThePagesThatItTouches) {
  const Scratch scratch;
  const fs::path file = scratch.write("a", "....");
  const Descriptor writer(open(file.c_str(), O_WRONLY));
  ASSERT_TRUE(write_locked(writer.get(), 2, std::as_bytes(std::span("x", 1))));
  const auto is_locked = [&](off_t byte) {
    struct flock range{.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(Descriptor(open(file.c_str(), O_WRONLY)).get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
  };
  EXPECT_TRUE(is_locked(0) && is_locked(4095));
  EXPECT_FALSE(is_locked(1 << 20));
  EXPECT_TRUE(can_lock_ranges(file));
  EXPECT_EQ(scratch.read("a"), "..x.");
}

}  // namespace
}  // namespace weft::testing
