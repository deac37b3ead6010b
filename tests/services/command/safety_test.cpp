// What keeps a run from losing a user's data, or from failing for want of a home folder.
#include "services/command/command.hpp"

namespace weft::testing {
namespace {

using ::testing::ContainsRegex;

TEST_F(Command, NoTwoOfARunsFilesAreOne) {
  const Buffer signal = save("in.npy", DType::float32, {40});
  ASSERT_EQ(shell("ln -s in.npy link.json && ln -s new.npy ahead.json && cp " GRAPHS "/dft2.json g.npy"), 0);
  expect_refusal("weft run copy in.npy --report link.json",
                 "--report link.json and the input in.npy are the same file");
  expect_refusal("weft run copy in.npy --trace ./kept.npy", "--trace ./kept.npy and the output kept.npy");
  expect_refusal("weft run copy in.npy -o new.npy --report ahead.json", "and the output new.npy");
  expect_refusal("weft run copy in.npy --report r.json --trace r.json", "and --report r.json");
  expect_refusal("weft run copy in.npy -o output=a.npy -o output=./a.npy", "and the output a.npy");
  expect_refusal("weft run copy in.npy -o - --report -", "are the same file");
  expect_refusal("weft run g.npy in.npy -o g.npy", "and the program g.npy");
  expect_refusal("weft run copy in.npy --report in.npy --server http://127.0.0.1:1", "and the input in.npy");
  output_of("run copy in.npy -o in.npy --report /dev/null --trace /dev/null");
  EXPECT_TRUE(same_bits(load("in.npy"), signal));
}

TEST_F(Command, PutsAllOutputsOnTheDiskBeforeItReplacesAny) {
  save("in.npy", DType::float32, {40});
  output_of("run copy in.npy -o a.npy");  // The kernel cache renames files too.
  ASSERT_EQ(shell("LSAN_OPTIONS=detect_leaks=0 strace -o calls -e trace=fsync,rename '" WEFT_COMMAND
                  "' run copy in.npy -o a.npy --report r.json && grep -o '^[a-z]*' calls | xargs"),
            0)
      << scratch.read("err");
  EXPECT_THAT(scratch.read("out"), ContainsRegex("^fsync fsync (fsync )*rename (fsync )+rename fsync"));
}

TEST_F(Command, DoesNotTakeAStackOfSlicesForChannels) {
  const Array volume = array(save("stack.npy", DType::float32, {6, 7, 5}));
  expect_refusal("weft run blur stack.npy", "a third axis of 5 may not be channels; set axes=0,1 if it is");
  save("wide.npy", DType::float32, {3, 3, 64});
  expect_refusal("weft run blur wide.npy", "a third axis of 64 may not be channels");
  expect_refusal("weft run blur stack.npy --set axes=1,1", "an axis is named twice");
  output_of("run blur stack.npy -o soft.npy --set axes=1,2");
  EXPECT_TRUE(same_bits(eval(array(load("soft.npy"))[4]), eval(library::blur(volume[4], 2.0, 8))));
}

// PoCL leaks its compiler.
TEST_F(Command, UsesOpenClWithAHomeThatCannotBeWritten) {
  const Buffer signal = save("in.npy", DType::float32, {40});
  EXPECT_EQ(shell("unset XDG_CACHE_HOME POCL_CACHE_DIR; mkdir tmp; HOME=/proc/none TMPDIR=tmp "
                  "LSAN_OPTIONS=detect_leaks=0 weft run copy in.npy -o out.npy --device opencl && rmdir tmp"),
            0)
      << scratch.read("err");
  EXPECT_TRUE(same_bits(load("out.npy"), signal));
}

TEST_F(Command, RefusesALaunchThatMpiHasNotJoined) {
  const std::string run =
      " LSAN_OPTIONS=detect_leaks=0 OMPI_MCA_btl=self OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1 "
      "weft cluster price --set paths=64";
  expect_refusal("PMI_RANK=1 PMI_SIZE=4 WEFT_MPI_LIBRARY=libmpi.so.40" + run,
                 "has started 4 processes (PMI_SIZE), but MPI has joined only 1");
  expect_refusal("PMI_RANK=0 WEFT_MPI_LIBRARY=absent.so" + run, "WEFT_MPI_LIBRARY names no library", 1);
  expect_refusal("SLURM_STEP_NUM_TASKS=2" + run, "srun has started these tasks without MPI");
}

}  // namespace
}  // namespace weft::testing
