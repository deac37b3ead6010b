// Chunks, pipes and several devices, through the command.
#include <nlohmann/json.hpp>

#include "services/command/command.hpp"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

#define WEFT "'" WEFT_COMMAND "'"

TEST_F(Command, GivesTheSameFileHoweverItIsCut) {
  save("image.npy", DType::float32, {300, 200});
  output_of("run blur image.npy -o blurred=whole.npy -o blurred=whole.bin --set edge=wrap");
  for (const std::string how :
       {"--chunk 7", "--memory 300K", "--memory 1M --repeat 2", "--device cpu,cpu --balance guided"}) {
    output_of("run blur image.npy -o cut.npy --set edge=wrap " + how);
    EXPECT_TRUE(scratch.read("cut.npy") == scratch.read("whole.npy")) << how;
  }
  ASSERT_EQ(
      shell("weft run copy image.npy -o - | weft run blur - --layout float32:300,200 -o - --set edge=wrap --memory 1M"),
      0)
      << scratch.read("err");
  EXPECT_TRUE(scratch.read("out") == scratch.read("whole.bin"));
}

// A peak may be of any width, so the signal is held whole, but not the levels of its transform.
TEST_F(Command, FindsPeaksWithinItsMemory) {
  save("signal.npy", DType::float32, {500'000});
  output_of("run peaks signal.npy -o whole.csv --set threshold=2 --set snr=3");
  output_of("run peaks signal.npy -o cut.csv --set threshold=2 --set snr=3 --memory 12M");
  EXPECT_GT(load("whole.csv").size(), 0);
  EXPECT_TRUE(scratch.read("cut.csv") == scratch.read("whole.csv"));
}

// The second half is not sent until results of the first have come out.
TEST_F(Command, WritesWhileAPipeIsStillOpen) {
  const Array pairs = array(save("pairs.bin", DType::float32, {1000, 2}));
  ASSERT_EQ(shell("(head -c 4002 pairs.bin; for k in $(seq 600); do [ -s sum.bin ] && break; sleep 0.1; done; "
                  "[ -s sum.bin ] && tail -c +4003 pairs.bin) | weft run " GRAPHS
                  "/fan-scale-add.json - -o - --chunk 64 >sum.bin"),
            0)
      << scratch.read("err");
  output_of("run copy sum.bin -o sum.npy");
  EXPECT_TRUE(same_bits(load("sum.npy"), eval(take(pairs, 0, 1) + 16 * take(pairs, 1, 1))));
}

TEST_F(Command, ReportsAndTracesEachWorker) {
  save("atoms.npy", DType::float32, {100, 4});
  output_of(
      "run charge-map atoms.npy --set shape=40,9,9 -o map.dx --device cpu,reference --report report.json --trace "
      "trace.json");
  const auto workers = nlohmann::json::parse(scratch.read("report.json"))["workers"];
  EXPECT_EQ(workers[1]["device"], "reference");
  EXPECT_GT(workers[1]["items"], 0);
  EXPECT_EQ(workers[0]["items"].get<int>() + workers[1]["items"].get<int>(), 40);
  int traced = 0;
  for (const auto trace = nlohmann::json::parse(scratch.read("trace.json")); const auto& event : trace["traceEvents"]) {
    if (event["ph"] == "X" && event["pid"] == 2)
      traced += event["args"]["end"].get<int>() - event["args"]["begin"].get<int>();
  }
  EXPECT_GE(traced, workers[1]["items"]);
}

TEST_F(Command, SaysWhatAStreamedRunLacks) {
  save("signal.npy", DType::float32, {100'000});
  save("photo.png", DType::uint8, {300, 300});
  expect_refusal("weft run fft signal.npy --memory 1M",
                 "runs whole: a transform takes all of a row; the limit is 1.0 MiB", 1);
  expect_refusal("weft run blur photo.png --memory 10K", "only npy, .bin, TIFF and HDF5 files are read in parts", 1);
  expect_refusal("TMPDIR=absent weft run denoise signal.npy --memory 1M", "cannot use a temporary file in absent", 1);
  expect_refusal("weft run copy signal.npy --memory lots", "write a size like 256M");
  expect_refusal("weft run copy signal.npy --device cpu,", "an empty name");
}

TEST_F(Command, AFullDiskEndsAStreamedRun) {
  save("signal.npy", DType::float32, {1'000'000});
  expect_refusal("ulimit -f 1024; weft run copy signal.npy --memory 1M", "cannot write kept.npy: File too large", 1);
  expect_refusal("ulimit -f 1024; weft run denoise signal.npy --memory 1M", "cannot use a temporary file", 1);
  expect_refusal("weft run copy signal.npy -o - --memory 1M >/dev/full", "No space left on device", 1);
  expect_refusal("weft run copy - -o - --chunk 1000 </dev/zero >/dev/full", "No space left on device", 1);
}

TEST_F(Command, ACutInputEndsAStreamedRun) {
  save("signal.npy", DType::float32, {1'000'000});
  expect_refusal("head -c 40000 /dev/zero | weft run blur - --layout float32:101,100 --chunk 5",
                 "needs 40400 bytes, but there are 40000");
  // The run waits for its reader, which first cuts the file.
  EXPECT_EQ(shell("(weft run copy signal.npy -o output=- -o output=kept.npy --chunk 1000; echo $? >status) | "
                  "(head -c 1 >/dev/null; truncate -s 1000 signal.npy; cat >/dev/null)"),
            0);
  EXPECT_EQ(scratch.read("status"), "2\n");
  EXPECT_THAT(scratch.read("err"), HasSubstr("signal.npy: the file was cut short while it was being read"));
  EXPECT_EQ(scratch.read("kept.npy"), "earlier");
}

TEST_F(Command, AnInterruptEndsAStreamedRun) {
  fs::create_directory(scratch / "maps");
  scratch.write("maps/kept.npy", "earlier");
  // Its first output shows that the run has begun. The input never ends.
  EXPECT_EQ(shell("(env --default-signal=INT sh -c \"echo \\$\\$ >pid; exec " WEFT
                  " run copy - -o output=- -o output=maps/kept.npy --chunk 1000\" </dev/zero; "
                  "echo $? >status) | (head -c 1 >/dev/null; kill -INT $(cat pid); cat >/dev/null)"),
            0);
  EXPECT_EQ(scratch.read("status"), "130\n");
  EXPECT_THAT(scratch.read("err"), HasSubstr("the run was cancelled"));
  EXPECT_EQ(scratch.read("maps/kept.npy"), "earlier");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch / "maps"), {}), 1);
}

}  // namespace
}  // namespace weft::testing
