// Programs over ranks, and over the worker processes of groups: their bits, their errors, and their faults.
#include <numeric>

#include "services/cluster/launch.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Not;

class Programs : public Cluster {
 protected:
  void expect_bits_of_one(int ranks, const std::string& words, const std::string& how,
                          const std::string& extension = ".npy") const {
    output_of(fmt::format("run {} -o alone{}", words, extension));
    run(ranks, fmt::format("{} -o shared{} {}", words, extension, how));
    expect_same("shared" + extension, "alone" + extension);
  }

  void save_spectra() const {
    ASSERT_EQ(shell("'" MAKE_SPECTRUM "' >one.mzML"), 0);
    std::string text = scratch.read("one.mzML");
    const std::size_t begin = text.find("<spectrum ");
    const std::string spectrum = text.substr(begin, text.find("</spectrumList>") - begin);
    for (int copy = 1; copy < 4; ++copy) text.insert(begin, spectrum);
    scratch.write("four.mzML", text);
  }
};

TEST_F(Programs, HalosReachAcrossRanks) {
  save("image.npy", DType::float32, {301, 200});
  for (const char* how : {"--schedule static", "--send-files --chunk 7", "--repeat 2", "--memory 400K"}) {
    expect_bits_of_one(3, "blur image.npy --set edge=wrap", how);
    EXPECT_THAT(shares(), ElementsAre(Gt(0), Gt(0), Gt(0))) << how;
  }
}

TEST_F(Programs, PhasesAndLoopsKeepTheirBits) {
  save("signal.npy", DType::float32, {100'003});
  expect_bits_of_one(2, "peaks signal.npy --set threshold=2 --set snr=3 --set levels=2", "", ".csv");
  save("bodies.npy", DType::float32, {1500, 7});
  expect_bits_of_one(5, "nbody bodies.npy --set steps=3", "--schedule static");
  EXPECT_THAT(shares(), Each(300));
}

TEST_F(Programs, GraphsRunOnTwoDevicesARank) {
  save("c.npy", DType::float32, {200, 100, 2});
  expect_bits_of_one(2, GRAPHS "/mandelbrot.json c.npy", "--device cpu,cpu");
  EXPECT_THAT(scratch.read("report.json"), HasSubstr("rank 1: cpu,cpu"));
  EXPECT_THAT(shares(), Each(Gt(0)));
}

TEST_F(Programs, SpectraGoToAllRanksAndAreNotDoneTwice) {
  save_spectra();
  const std::string words = "denoise four.mzML --set levels=2";
  expect_bits_of_one(2, words, "--checkpoint kept", ".mzML");
  EXPECT_THAT(shares(), Each(Gt(0)));
  expect_bits_of_one(2, words, "--checkpoint kept", ".mzML");
  EXPECT_THAT(shares(), Each(0));
  scratch.write("app.xml", application_of("denoise", {}));
  run(2, "app.xml four.mzML --set levels=2 -o shared.mzML");
  expect_same("shared.mzML", "alone.mzML");
}

TEST_F(Programs, PipesGoThroughTheFirstRank) {
  // MPICH's launcher dies of more input than a pipe holds.
  const bool is_mpich = shell(R"(test "$WEFT_TEST_MPI" = mpich)") == 0;
  save("pairs.bin", DType::float32, {is_mpich ? 5'000 : 50'000, 2});
  output_of("run " GRAPHS "/fan-scale-add.json pairs.bin -o alone.bin");
  run(2, GRAPHS "/fan-scale-add.json - -o - --chunk 999 <pairs.bin");
  expect_same("out", "alone.bin");
}

TEST_F(Programs, NeedNoMpiWithoutALauncher) {
  ASSERT_EQ(shell("LD_DEBUG=files '" WEFT_COMMAND "' run price -o alone.npy && "
                  "LD_DEBUG=files '" WEFT_COMMAND "' cluster price -o shared.npy"),
            0);
  EXPECT_THAT(errors(), HasSubstr("libweft"));
  EXPECT_THAT(errors(), Not(HasSubstr("libmpi")));
  expect_same("shared.npy", "alone.npy");
  expect_refusal("export SLURM_STEP_NUM_TASKS=2; weft cluster price", "use 'srun --mpi=pmix'");
}

TEST_F(Programs, AnErrorIsToldOnce) {
  scratch.write("app.xml", application_of("price", {}));
  scratch.write("bad.xml", application_of("price", {}, R"(<worker module="1" pe="abacus"/>)"));
  expect_failure(3, "blur absent.npy -o out.npy", "absent.npy");
  expect_failure(3, "price --bogus", "--bogus");
  expect_failure(3, "price -o out.npy --device abacus", "unknown device 'abacus'");
  expect_failure(3, "app.xml -o out.npy", "app.xml has 2 groups, so it needs 2 ranks, not 3");
  expect_failure(2, "bad.xml -o out.npy", "worker 2 (price) of group 1: unknown device 'abacus'");
  EXPECT_FALSE(fs::exists(scratch / "out.npy"));
}

TEST_F(Programs, SharesOfAnApplicationAreProportions) {
  save("image.npy", DType::float32, {1000, 100});
  output_of("run blur image.npy -o alone.npy");
  scratch.write("app.xml", application_of("blur", {1, 2, 3, 4}));
  run(2, "app.xml image.npy -o shared.npy");
  expect_same("shared.npy", "alone.npy");
  EXPECT_THAT(shares(), ElementsAre(300, 700));
}

TEST_F(Programs, TheExamplesOfMatchingAndPricingRun) {
  output_of("run price --set style=asian --set paths=200000 -o alone.npy");
  run(2, EXAMPLES "/price.xml --set paths=200000 -o shared.npy");
  expect_same("shared.npy", "alone.npy");
  EXPECT_THAT(shares(), Each(Gt(0)));

  save("events.npy", DType::int32, {5000, 3});
  scratch.write("predicates.csv", "7,0,4,10\n7,1,2,0\n9,2,0,3\n");
  output_of("run match events.npy predicates.csv -o alone.npy");
  run(2, EXAMPLES "/match.xml events.npy predicates.csv -o shared.npy");
  expect_same("shared.npy", "alone.npy");
}

TEST_F(Programs, TheExampleOfMixedWorkersGivesWorkToAProcessorOpenClAndAnFpga) {
  save("bodies.npy", DType::float32, {300, 7});
  output_of("run nbody bodies.npy --set steps=2 --device reference -o alone.npy");
  const Variables log("WEFT_FPGA_LOG", scratch / "cycles");
  run(2, EXAMPLES "/mixed.xml bodies.npy -o shared.npy");
  expect_near("shared.npy", "alone.npy", 1e-5);
  EXPECT_THAT(shares(), Each(Gt(0)));
  EXPECT_THAT(scratch.read("cycles"), HasSubstr(" passes "));
}

// A job of two ranks in the background, which can be held at any point of its progress.
class Faults : public Cluster {
 protected:
  static constexpr const char* long_kernel = "atoms.npy --set shape=256,64,64 --chunk 1";
  static constexpr pid_t no_process = std::numeric_limits<pid_t>::max();
  static constexpr const char* loop = "bodies.npy --set steps=300";

  Faults() {
    save("atoms.npy", DType::float32, {2000, 4});
    save("bodies.npy", DType::float32, {1200, 7});
  }
  ~Faults() override {
    if (job_ && !job_->has_ended()) kill(rank(0), SIGKILL);
    if (job_) job_->ends_within(30s);
  }

  void start(const std::string& words, const std::string& keeping = " --checkpoint kept") {
    const std::string line = line_for(2, words + keeping + " -o shared.npy --report report.json");
    for (const char* earlier : {"rank-0", "rank-1"}) fs::remove(scratch / earlier);
    job_.emplace(Process::Setup{.command = {"sh", "-c", line + " 2>err"},
                                .environment = {{"WEFT_CACHE", "cache"}},
                                .folder = scratch.folder()});
    ASSERT_TRUE(eventually([&] { return keeping.empty() ? is_alive(rank(0)) : has("kept/program"); })) << errors();
  }

  // Rank 0 deals out all work, so it goes on a little at a time. It is left stopped.
  void hold_when(const std::function<bool()>& is_time) const {
    ASSERT_TRUE(eventually([&] {
      kill(rank(0), SIGSTOP);
      std::this_thread::sleep_for(30ms);
      return is_time() || kill(rank(0), SIGCONT) != 0;
    }));
    ASSERT_FALSE(job_->has_ended()) << errors();
  }
  // The journal comes to almost 6 MB, of which the kernels before the long one give 1.6.
  void hold_in_the_kernel() const {
    hold_when([&] { return has("kept/ranges") && fs::file_size(scratch / "kept/ranges") > 2'200'000; });
  }

  bool finish() const {
    kill(rank(0), SIGCONT);
    return job_->has_succeeded();
  }

  bool has(const std::string& file) const { return fs::exists(scratch / file); }
  // Before it has started, an id that no process can have.
  pid_t rank(int number) const {
    const std::vector<pid_t> ids = all_in<pid_t>(scratch.read(fmt::format("rank-{}", number)));
    return ids.empty() ? no_process : ids[0];
  }

  // In the order of their starts, as each has a thread of its own for a parent.
  std::vector<pid_t> workers_of(int number) const {
    std::vector<pid_t> workers;
    for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", rank(number)))) {
      std::ifstream children(thread.path() / "children");
      for (pid_t child = 0; children >> child;) workers.push_back(child);
    }
    return workers;
  }

  void lose_a_worker(int signal, const std::string& saying) {
    output_of(fmt::format("run charge-map {} -o alone.npy", long_kernel));
    scratch.write("app.xml", application_of("charge-map", {}));
    ASSERT_NO_FATAL_FAILURE(start(fmt::format("app.xml {}", long_kernel)));
    ASSERT_NO_FATAL_FAILURE(hold_in_the_kernel());
    const pid_t worker = workers_of(1).at(0);
    kill(worker, signal);
    EXPECT_TRUE(finish());
    EXPECT_EQ(count_in(errors(), "worker 0 (charge-map) of group 1 " + saying), 1) << errors();
    expect_same("shared.npy", "alone.npy");
    EXPECT_EQ(shares().at(0) + shares().at(1), 256);
    EXPECT_FALSE(is_alive(worker));
  }

  void lose_a_rank(int number) const {
    kill(rank(number), SIGKILL);
    EXPECT_FALSE(finish());
    EXPECT_FALSE(has("shared.npy"));
  }

  int ranges_traced() const { return count_in(scratch.read("trace.json"), R"("X")"); }

 private:
  std::optional<Process> job_;
};

TEST_F(Faults, AWorkerIsKilled) { lose_a_worker(SIGKILL, "was ended by signal 9"); }

TEST_F(Faults, AWorkerIsStopped) { lose_a_worker(SIGSTOP, "has stalled"); }

TEST_F(Faults, ARankIsKilledInALongKernel) {
  const std::string words = fmt::format("charge-map {}", long_kernel);
  output_of("run " + words + " -o alone.npy");
  ASSERT_NO_FATAL_FAILURE(start(words));
  ASSERT_NO_FATAL_FAILURE(hold_in_the_kernel());
  lose_a_rank(0);
  run(3, words + " -o shared.npy --checkpoint kept");
  expect_same("shared.npy", "alone.npy");
  const std::vector<std::int64_t> items = shares();
  EXPECT_THAT(std::reduce(items.begin(), items.end()), ::testing::AllOf(Gt(0), ::testing::Lt(250)));
}

TEST_F(Faults, AnInterruptedJobLeavesNoFile) {
  ASSERT_NO_FATAL_FAILURE(start(fmt::format("charge-map {}", long_kernel), ""));
  const auto has_draft = [&] {
    return std::ranges::any_of(fs::directory_iterator(scratch.folder()),
                               [](const fs::path& path) { return path.extension() == ".tmp"; });
  };
  ASSERT_NO_FATAL_FAILURE(hold_when(has_draft));
  kill(rank(1), SIGTERM);
  EXPECT_FALSE(finish());
  EXPECT_EQ(count_in(errors(), "weft: the run was cancelled"), 1) << errors();
  EXPECT_FALSE(has_draft() || has("shared.npy"));
}

TEST_F(Faults, ARankIsKilledInALoop) {
  const std::string words = fmt::format("nbody {} --schedule static --trace trace.json", loop);
  run(2, words + " -o alone.npy");
  const int all = ranges_traced();
  ASSERT_NO_FATAL_FAILURE(start(words));
  ASSERT_NO_FATAL_FAILURE(hold_when([&] { return has("kept/state-1"); }));
  lose_a_rank(1);
  run(2, words + " -o shared.npy --checkpoint kept");
  expect_same("shared.npy", "alone.npy");
  EXPECT_THAT(ranges_traced(), ::testing::AllOf(Gt(10), ::testing::Lt(all)));
}

// The report has the shares of the last step, and only the added worker has one in the second group.
TEST_F(Faults, AnEditTakesEffectAtTheNextStep) {
  output_of(fmt::format("run nbody {} -o alone.npy", loop));
  scratch.write("app.xml", application_of("nbody", {1, 1, 1, 1}));
  ASSERT_NO_FATAL_FAILURE(start(fmt::format("app.xml {}", loop)));
  ASSERT_NO_FATAL_FAILURE(hold_when([&] { return has("kept/state-1"); }));
  scratch.write("app.xml", R"(<application><module id="1" name="nbody" type="compute" pe="cpu"/>
    <group id="0" ofst="0" size="1"><worker module="1"/></group>
    <group id="1" ofst="1" size="3"><worker module="1" threads="1"/></group></application>)");
  EXPECT_TRUE(finish());
  EXPECT_EQ(errors(), "");
  expect_same("shared.npy", "alone.npy");
  EXPECT_THAT(shares(), ElementsAre(300, 900));
}

TEST_F(Faults, ACheckpointOfOtherInputsIsRefused) {
  output_of("cluster nbody bodies.npy -o out.npy --checkpoint kept");
  output_of("cluster nbody ./bodies.npy -o other.csv --checkpoint kept --threads 1");
  const std::string saying = "the checkpoint in kept is of other inputs, settings or another program";
  expect_refusal("weft cluster nbody bodies.npy --checkpoint kept --set dt=0.5", saying);
  expect_refusal("weft cluster copy bodies.npy --checkpoint kept", saying);
  expect_refusal("cp out.npy bodies.npy && weft cluster nbody bodies.npy --checkpoint kept", saying);
}

// It was cut off in mid-loop by the first Weft that had checkpoints. Never make it again.
TEST_F(Faults, ACheckpointOfVersion1Resumes) {
  fs::copy(SAVED "/version-1", scratch.folder(), fs::copy_options::recursive);
  const std::string words = "cluster nbody bodies.csv --set steps=1000 --set softening=0.5 --trace trace.json";
  output_of(words + " -o alone.npy");
  const int all = ranges_traced();
  output_of(words + " -o shared.npy --checkpoint loop");
  expect_near("shared.npy", "alone.npy", 1e-9);
  EXPECT_THAT(ranges_traced(), ::testing::AllOf(Gt(10), ::testing::Lt(all - 10)));
}

}  // namespace
}  // namespace weft::testing
