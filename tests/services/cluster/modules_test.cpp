// Applications with a control module: rounds, messages, trade, faults, `weft new`, and Slurm.
#include "base/environment.hpp"
#include "base/memory.hpp"
#include "services/cluster/launch.hpp"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;
using Sizes = std::array<int, 3>;

constexpr Sizes fixed_shares{40, 25, 35};
constexpr Sizes no_shares{};

class Modules : public Cluster {
 protected:
  Modules() { fs::create_symlink(ACTOR, scratch / "actor"); }

  // The first group has the worker `a`, and the second `b` and `c`.
  static std::string tripling(Sizes sizes, const std::string& of_b = "", const std::string& in_second_group = "") {
    const auto [a, b, c] = sizes;
    return fmt::format(R"(<application rounds="3">
      <module id="0" name="actor" type="io" plays="rounds"/><module id="1" name="actor" type="compute" plays="triple"/>
      <group id="0" ofst="0" size="{}"><worker module="0"/><worker module="1" ofst="0" size="{}" tag="a"/></group>
      <group id="1" ofst="{}" size="{}"><worker module="0"/><worker module="1" ofst="{}" size="{}" tag="b" {}/>
      <worker module="1" ofst="{}" size="{}" tag="c"/>{}</group></application>)",
                       a, a, a, b + c, a, b, of_b, a + b, c, in_second_group);
  }

  void write_cast(int groups, const std::string& control, const std::string& compute = "idle") const {
    std::string text = fmt::format(R"(<application colour="grey"><module id="0" name="actor" type="io" plays="{}"/>
                                      <module id="1" name="actor" type="compute" plays="{}" colour="red"/>)",
                                   control, compute);
    for (int group = 0; group < groups; ++group) {
      text += fmt::format(R"(<group id="{}" ofst="{}" size="50"><worker module="1" ofst="{}" size="50"/>
                             <worker module="0"/></group>)",
                          10 * group, 50 * group, 50 * group);
    }
    scratch.write("app.xml", text + "</application>");
  }

  void expect_tripled(int rounds, int group, int items = 100) const {
    std::vector<std::int64_t> wanted;
    for (int i = 0; i < items; ++i) {
      wanted.push_back(i);
      for (int round = 0; round < rounds; ++round) wanted.back() = 3 * wanted.back() + 1;
    }
    EXPECT_EQ(all_in<std::int64_t>(scratch.read(fmt::format("x-{}", group))), wanted);
  }

  // By worker.
  std::map<std::string, int> rows_in_round(int wanted) const {
    std::map<std::string, int> rows;
    std::istringstream log(scratch.read("log"));
    std::string tag;
    for (int round = 0, size = 0; log >> round >> tag >> size;) {
      if (round == wanted) rows[tag] += size;
    }
    return rows;
  }

  std::vector<std::string> said() const {
    std::vector<std::string> lines;
    std::istringstream text(scratch.read("said"));
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }

  void expect_nothing_left() const {
    for (const pid_t worker : all_in<pid_t>(scratch.read("processes")))
      EXPECT_TRUE(eventually([&] { return !is_alive(worker); }));
    const auto is_ours = [](const fs::path& path) { return path.filename().string().starts_with("weft-"); };
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(fs::directory_iterator("/dev/shm"), is_ours); }));
  }

  void lose_a_worker(Sizes sizes, const std::string& fault, const std::string& saying) const {
    scratch.write("app.xml", tripling(sizes, fault));
    run(2, "app.xml");
    EXPECT_EQ(count_in(errors(), "worker 1 (actor) of group 1" + saying), 1) << errors();
    expect_tripled(3, 0);
    expect_tripled(3, 1);
    expect_nothing_left();
  }

  void lose_a_rank(Sizes sizes) const {
    scratch.write("app.xml", tripling(sizes));
    const std::string words = "app.xml --checkpoint kept --set fault=rank --set at=2";
    scratch.write("armed", "");
    EXPECT_NE(shell(line_for(2, words)), 0);
    EXPECT_FALSE(fs::exists(scratch / "x-0"));
    expect_nothing_left();
    fs::remove(scratch / "log");
    run(2, words);
    expect_tripled(3, 0);
    EXPECT_TRUE(rows_in_round(0).empty() && rows_in_round(1).empty() && !rows_in_round(2).empty());
  }

  void build(const std::string& options) const {
    output_of("new app " + options);
    ASSERT_EQ(shell("cd app && cmake -B build -DCMAKE_CXX_FLAGS='" CXX_FLAGS " -Wall -Wextra -Werror' && "
                    "cmake --build build"),
              0)
        << scratch.read("out") << errors();
  }
};

TEST_F(Modules, EachWorkerGetsItsShare) {
  scratch.write("app.xml", tripling(fixed_shares));
  run(2, "app.xml");
  EXPECT_EQ(errors(), "");
  expect_tripled(3, 0);
  expect_tripled(3, 1);
  EXPECT_THAT(rows_in_round(2), ElementsAre(Pair("a", 40), Pair("b", 25), Pair("c", 35)));
  EXPECT_THAT(shares(), ElementsAre(120, 180));
  expect_nothing_left();
  expect_failure(2, "app.xml --set items=99", "the groups' sizes add up to 100, but the round has 99 items");
}

TEST_F(Modules, WithNoSizesAllWorkAndOutputsGather) {
  scratch.write("app.xml", tripling(no_shares, "", R"(<output id="0"/>)"));
  run(2, "app.xml --set rounds=1 --set gathers=yes --set items=10000");
  expect_tripled(1, 0, 10'000);
  EXPECT_EQ(rows_in_round(0).size(), 3);
}

TEST_F(Modules, EditsTakeEffectAtTheNextRound) {
  scratch.write("app.xml", tripling(fixed_shares));
  scratch.write("edit-1", tripling({10, 0, 90}));
  scratch.write("edit-2", "<application");
  scratch.write("edit-3", tripling(no_shares, "", R"(<worker module="1" tag="d"/><worker module="1" plays="?"/>)"));
  std::string added = tripling({10, 20, 30}, "", R"(<worker module="1" ofst="60" size="40" tag="d"/>)");
  scratch.write("edit-4", added.replace(added.find(R"(size="50")"), 9, R"(size="90")"));
  run(2, "app.xml --set rounds=5");
  expect_tripled(5, 0);
  EXPECT_EQ(count_in(errors(), "an edit is passed over: app.xml:1: this is not XML"), 1) << errors();
  EXPECT_EQ(count_in(errors(), "an added worker is left out: worker 4 (actor) of group 1 exited"), 1) << errors();
  for (const int round : {1, 2}) EXPECT_THAT(rows_in_round(round), ElementsAre(Pair("a", 10), Pair("c", 90)));
  EXPECT_THAT(rows_in_round(4), ElementsAre(Pair("a", 10), Pair("b", 20), Pair("c", 30), Pair("d", 40)));
}

TEST_F(Modules, WorkersTalkUntilAppend) {
  write_cast(2, "ask", "answer");
  run(2, "app.xml");
  EXPECT_THAT(said(), UnorderedElementsAre("group 0/2 worker 0/2 control 1 rows 0+50 of 0+50 colour red",
                                           "group 0/2 worker 1/2 control 1 rows 0+0 of 0+50 colour grey",
                                           "group 1/2 worker 0/2 control 1 rows 50+50 of 50+50 colour red",
                                           "group 1/2 worker 1/2 control 1 rows 0+0 of 50+50 colour grey",
                                           "100 replies, and the end", "100 replies, and the end",
                                           "served until APPEND", "served until APPEND"));
}

TEST_F(Modules, WhatCameBeforeAppendIsStillHandled) {
  write_cast(1, "tell", "late");
  run(1, "app.xml");
  EXPECT_THAT(said(), ElementsAre("100 heard, and then the end"));
}

TEST_F(Modules, GroupsPassRowsOn) {
  write_cast(3, "ring");
  run(3, "app.xml");
  EXPECT_THAT(said(), UnorderedElementsAre("4+2: 0 0 0 0 2 2", "0+2: 0 0 1 1 1 1", "2+2: 2 2 1 1 2 2"));
}

TEST_F(Modules, AMessageMayHaveOver2GiB) {
  constexpr std::size_t items = (std::size_t{1} << 28) + 1001;
  if (spare_memory() < 4 * 8 * items || fs::space("/dev/shm").available < 3 * 8 * items)
    GTEST_SKIP() << "this needs 8 GiB of free memory, and 6 GiB in /dev/shm";
  write_cast(2, "broadcast");
  run(2, fmt::format("app.xml --set items={}", items));
  EXPECT_THAT(said(), ElementsAre(std::to_string(items), std::to_string(items)));
}

TEST_F(Modules, SharedMemoryHasNoNameToLeaveBehind) {
  write_cast(1, "descriptors");
  output_of("cluster app.xml");
  EXPECT_GE(said().size(), 1);
  EXPECT_THAT(said(), ::testing::Each(::testing::EndsWith("(deleted)")));
}

TEST_F(Modules, AMistakeEndsTheApplicationWithItsCause) {
  write_cast(2, "misbehave");
  expect_failure(2, "app.xml --set how=alone", "group 10 has ended, while group 0 calls for round 1");
  expect_failure(2, "app.xml --set how=orphan", "group 0 waits for 'x' from group 1, which has ended");
  expect_failure(2, "app.xml --set how=mutual", "group 1 waits for 'x' from group 0");
  EXPECT_THAT(errors(), HasSubstr("group 0 waits for 'x' from group 1"));
  expect_failure(2, "app.xml --set how=crossed", "so none can go on");
  write_cast(1, "misbehave");
  for (const auto& [how, saying, status] : std::vector<std::tuple<std::string, std::string, int>>{
           {"stranger", "there is no group 2; they count from 0 to 0", 2},
           {"rows", "'x' has 100 rows, so it has not 2 from row 99", 2},
           {"nobody", "sends a message to worker 9, but its group has 2", 2},
           {"long", "a message holds at most 1016 bytes, not 1017", 1},
           {"twice", "the shared array 'x' has been made already", 1},
           {"unknown", "unknown shared array 'z'", 1}})
    expect_refusal("weft cluster app.xml --set how=" + how, saying, status);
  expect_refusal("./actor", "start that with 'weft cluster APP.xml'", 1);
}

TEST_F(Modules, AProgramMustFitItsSharedArrays) {
  fs::copy(SAVED "/version-1", scratch.folder(), fs::copy_options::recursive);
  expect_refusal("weft cluster app.xml --set ports=y=round",
                 "the output '0.y' is int64[10], but its shared array is int64[1]");
  expect_refusal("weft cluster app.xml --set ports=x=z", "worker 1 (triple.json) of group 0: unknown shared array 'z'");
}

TEST_F(Modules, AKilledWorkersRowsCountOnce) {
  lose_a_worker(fixed_shares, R"(fault="kill")", " was ended by signal 9");
  EXPECT_THAT(rows_in_round(1), ElementsAre(Pair("a", 40), Pair("c", 60)));
  lose_a_worker(no_shares, R"(fault="throw" at="0")", ": the board is on fire");
}

TEST_F(Modules, AStoppedWorkerLosesItsRows) {
  lose_a_worker(fixed_shares, R"(fault="stop" stall="2")", " has stalled");
}

TEST_F(Modules, ABusyWorkerLosesItsRowsAtItsTimeout) {
  lose_a_worker(fixed_shares, R"(fault="spin" timeout="1" at="0")", " has passed its timeout of 1 s");
}

TEST_F(Modules, AnotherGroupStandsInOnlyWithNoSizes) {
  const auto doom_first_group = [&](std::string text) {
    scratch.write("app.xml", text.insert(text.find(R"(tag="a")"), R"(fault="kill" at="0" )"));
  };
  doom_first_group(tripling(no_shares));
  run(2, "app.xml");
  expect_tripled(3, 0);
  EXPECT_THAT(shares(), ElementsAre(0, 300));
  doom_first_group(tripling(fixed_shares));
  expect_failure(2, "app.xml", "worker 1 (actor) of group 0 was ended by signal 9", 1);
}

TEST_F(Modules, ARankIsKilledWithStaticShares) {
  lose_a_rank(fixed_shares);
  for (const char* settings : {"--set seed=1", "--set colour=red"})
    expect_failure(2, std::string("app.xml --checkpoint kept --set fault=rank --set at=2 ") + settings,
                   "is of other inputs");
}

TEST_F(Modules, ARankIsKilledWithNoShares) { lose_a_rank(no_shares); }

// It was made by the first Weft that had checkpoints. Never make it again.
TEST_F(Modules, ACheckpointOfVersion1Resumes) {
  fs::copy(SAVED "/version-1", scratch.folder(), fs::copy_options::recursive);
  const std::string journal = scratch.read("rounds/group-0/ranges");
  output_of("cluster app.xml --checkpoint rounds");
  expect_tripled(1, 0, 10);
  EXPECT_TRUE(scratch.read("rounds/group-0/ranges") == journal) << "rows have been computed again";
}

TEST_F(Modules, TheExampleOfNBodyAgreesWithTheStandardProgram) {
  save("bodies.npy", DType::float32, {4096, 7});
  output_of("run copy bodies.npy -o bodies.csv");
  const std::string settings = " --set steps=3 --set softening=0.5 --set dt=0.01";
  output_of("run nbody bodies.npy -o alone.csv" + settings);
  run(2, EXAMPLES "/nbody/nbody.xml bodies.csv -o shared.csv" + settings);
  EXPECT_EQ(errors(), "");
  expect_near("shared.csv", "alone.csv", 1e-4);
  expect_failure(2, EXAMPLES "/nbody/nbody.xml absent.csv -o shared.csv", "cannot read absent.csv", 1);
}

// The inputs are 0 to 9 over and over, and each round makes the first of them the sum of all, plus 1.
TEST_F(Modules, ANewApplicationBuildsAndRuns) {
  ASSERT_NO_FATAL_FAILURE(
      build("--variable a:int32:in --variable int:uint8:in --variable b:float64:out --device cpu,reference "
            "--scheme all-to-all --schedule dynamic --groups 3"));
  run(3, "app/app.xml");
  EXPECT_EQ(scratch.read("out"), fmt::format("b sums to {}\n", 6000 * (4 * 4.5 + 3)));
  EXPECT_EQ(errors(), "");
}

TEST_F(Modules, ANewApplicationNeedsSense) {
  for (const auto& [words, saying] : std::vector<std::array<std::string, 2>>{
           {"actor", "actor is there already"},
           {"9lives", "'9lives' cannot name an application"},
           {"app --variable x:float32", "write a name, a real type and in or out"},
           {"app --variable x:float32:in", "needs a variable that goes in and one that comes out"},
           {"app --device abacus", "unknown device 'abacus'"}}) {
    EXPECT_EQ(shell("weft new " + words), 2);
    EXPECT_THAT(errors(), HasSubstr(saying));
    EXPECT_FALSE(fs::exists(scratch / "app"));
  }
}

class Slurm : public Modules {
 protected:
  void SetUp() override {
    if (!environment("WEFT_TEST_SLURM")) GTEST_SKIP() << "this needs the two nodes that scripts/slurm starts";
  }
};

TEST_F(Slurm, AJobOnTwoNodesGivesTheBitsOfOne) {
  save("bodies.npy", DType::float32, {2000, 7});
  output_of("run nbody bodies.npy --set steps=3 -o alone.npy");
  scratch.write("job", "#!/bin/sh\nsrun --mpi=pmix '" WEFT_COMMAND
                       "' cluster nbody bodies.npy --set steps=3 -o shared.npy --schedule static --report report.json");
  EXPECT_EQ(shell("timeout 200 sbatch --wait --nodes=2 --ntasks=4 --output=printed job"), 0)
      << errors() << scratch.read("printed");
  expect_same("shared.npy", "alone.npy");
  EXPECT_THAT(shares(), ElementsAre(500, 500, 500, 500));
}

TEST_F(Slurm, ANewApplicationRunsByItsScript) {
  ASSERT_NO_FATAL_FAILURE(build(""));
  EXPECT_EQ(shell("cd app && timeout 200 sbatch --wait --output=../printed job.sbatch"), 0) << errors();
  EXPECT_THAT(scratch.read("printed"), HasSubstr("y sums to 11000\n"));
}

}  // namespace
}  // namespace weft::testing
