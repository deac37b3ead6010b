#include "services/command/command.hpp"

#include <nlohmann/json.hpp>

#include "spectra/mzml/mzml.hpp"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(Command, Describes) {
  EXPECT_THAT(output_of("list"), HasSubstr("charge-map"));
  EXPECT_THAT(output_of("help"), HasSubstr("explain"));
  EXPECT_THAT(output_of("help run"), HasSubstr("--repeat"));
  EXPECT_THAT(output_of("help denoise"), HasSubstr("threshold=3.6"));
  EXPECT_THAT(output_of("explain blur"), HasSubstr("for each tile with a halo of [0, 16]"));
  EXPECT_THAT(output_of("explain copy --emit asm"), HasSubstr("# kernel 0, stage 0"));
  EXPECT_THAT(output_of("explain nbody --emit cuda"), HasSubstr("__syncthreads"));
  output_of("export charge-map --target cpu -o made/here");
  EXPECT_THAT(scratch.read("made/here/charge_map.h"), HasSubstr("int charge_map_run("));
  EXPECT_EQ(shell("weft rnu"), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("did you mean 'run'?"));
}

TEST_F(Command, ListsADeviceThatCannotBeLoadedWithTheReason) {
  scratch.write("broken.so", "not a library");
  ASSERT_EQ(shell("WEFT_DEVICE_PATH=. weft devices --json"), 0);
  const auto devices = nlohmann::json::parse(scratch.read("out"));
  EXPECT_EQ(devices[0]["available"], false);
  EXPECT_THAT(devices[0]["description"].get<std::string>(), HasSubstr("'broken' cannot be loaded"));
  EXPECT_EQ(devices[1]["name"], "cpu");
  EXPECT_EQ(devices[1]["available"], true);
}

TEST_F(Command, BlursAPhotographAndReports) {
  const Buffer photo = save("a=b.png", DType::uint8, {30, 40, 3});
  output_of("run blur --set sigma=1.5 a=b.png -o blurred=soft.png --set edge=mirror --repeat 2 --report report.json");
  EXPECT_TRUE(same_bits(load("soft.png"), eval(library::blur(array(photo), 1.5, 6, Edge::mirror))));
  const auto report = nlohmann::json::parse(scratch.read("report.json"));
  EXPECT_GT(report["compile_seconds"], 0);
  EXPECT_GT(report["run_seconds"], 0);
  EXPECT_EQ(report["compiled"], report["kernels"]);
  EXPECT_EQ(report["workers"], nlohmann::json::parse(R"([{"device": "cpu", "items": 30}])"));
}

TEST_F(Command, ProfilesEachKernel) {
  save("image.npy", DType::float32, {32, 32});
  for (const std::string options : {"", " --chunk 8"}) {
    ASSERT_EQ(shell("weft run copy image.npy -o out.npy --profile" + options), 0);
    EXPECT_THAT(scratch.read("err"), ::testing::ContainsRegex("kernel 0 .*% +1 +8.0 KiB"));
  }
}

TEST_F(Command, CopiesEveryTypeAndRank) {
  for (const auto& [type, extents] : {std::pair{DType::boolean, Extents{3, 5}},
                                      {DType::float64, {}},
                                      {DType::int16, {4, 0, 2}},
                                      {DType::uint64, {9, 2, 3, 2}}}) {
    const Buffer original = save("in.npy", type, extents);
    output_of("run copy input=in.npy -o out.npy");
    EXPECT_TRUE(same_bits(load("out.npy"), original));
  }
}

TEST_F(Command, MapsAMoleculeOnItsDefaultGrid) {
  scratch.write("pair.pqr",
                "ATOM 1 NA ION 1 1.000 2.000 3.000 1.000 1.0\nATOM 2 CL ION 2 1.000 2.000 5.200 0.000 1.0\n");
  output_of(
      "run charge-map pair.pqr -o map.dx -o map.npy --set spacing=1 --set units=kT/e --set "
      "dielectric=2");
  EXPECT_THAT(scratch.read("map.dx"), HasSubstr("origin -4 -3 -2"));
  EXPECT_THAT(scratch.read("map.dx"), HasSubstr("\n# uniform dielectric 2; salt 0 mol/L; 298.15 K\n"));
  const Buffer map = load("map.npy");
  EXPECT_THAT(map.extents(), ElementsAre(11, 11, 14));
  EXPECT_NEAR(map.values<float>()[0], 560.46 / 2 / std::sqrt(75), 1e-4);
}

TEST_F(Command, DenoisesASpectrum) {
  ASSERT_EQ(shell("'" MAKE_SPECTRUM "' >raw.mzML"), 0);
  output_of("run denoise raw.mzML -o clean.mzML");
  output_of("run denoise raw.mzML -o clean.npy");
  const spectra::Spectrum raw = spectra::read_single_spectrum(scratch / "raw.mzML");
  const spectra::Spectrum clean = spectra::read_single_spectrum(scratch / "clean.mzML");
  EXPECT_TRUE(same_bits(clean.mz, raw.mz));
  EXPECT_TRUE(same_bits(clean.intensity, eval(maximum(library::denoise(array(raw.intensity)), 0))));
  EXPECT_TRUE(same_bits(load("clean.npy"), clean.intensity));

  ASSERT_EQ(
      shell("sed 's/MS:1000128/MS:1000127/' raw.mzML >centroid.mzML && weft run denoise centroid.mzML -o same.mzML"),
      0);
  EXPECT_THAT(scratch.read("err"), HasSubstr("1 of 1 spectra are centroid"));
  EXPECT_TRUE(same_bits(load("same.mzML"), raw.intensity));
}

TEST_F(Command, MovesBodiesAndPricesOptions) {
  const Buffer bodies = save("bodies.npy", DType::float32, {50, 7});
  output_of("run nbody bodies.npy -o moved.npy --set steps=3 --set dt=0.5");
  EXPECT_TRUE(same_bits(load("moved.npy"), eval(library::nbody(array(bodies), 3, 0.5, 0.01))));
  output_of("run price -o price.npy --set volatility=0 --set rate=0 --set strike=107 --set paths=9");
  EXPECT_THAT(load("price.npy").to_vector<float>(), ElementsAre(0, 7, 0, 0));
}

TEST_F(Command, ListsAndPlotsThePeaksOfASpectrum) {
  ASSERT_EQ(shell("'" MAKE_SPECTRUM "' >raw.mzML"), 0);
  output_of("run peaks raw.mzML -o peaks=peaks.csv -o peaks=peaks.npy -o peaks=peaks.svg");
  const spectra::Spectrum raw = spectra::read_single_spectrum(scratch / "raw.mzML");
  const std::vector<double> peaks = load("peaks.npy").to_vector<double>();
  const std::vector<double> table = load("peaks.csv").to_vector<double>();
  ASSERT_GT(peaks.size(), 3);
  EXPECT_THAT(scratch.read("peaks.csv"), ::testing::StartsWith("spectrum,mz,intensity,snr\n0,"));
  EXPECT_EQ(table[1], raw.mz.values<double>()[static_cast<std::size_t>(peaks[0])]);
  EXPECT_EQ(table[2], peaks[1]);
  EXPECT_THAT(scratch.read("peaks.svg"), HasSubstr(fmt::format("{} peaks", peaks.size() / 3)));

  ASSERT_EQ(shell("sed 's/MS:1000128/MS:1000127/' raw.mzML >centroid.mzML && weft run peaks centroid.mzML -o none.csv"),
            0);
  EXPECT_THAT(scratch.read("err"), HasSubstr("1 of 1 spectra are centroid and were skipped"));
  EXPECT_EQ(scratch.read("none.csv"), "spectrum,mz,intensity,snr\n");
  expect_refusal("weft run peaks raw.mzML -o peaks=peaks.mzML", "peaks does not give intensities");
}

TEST_F(Command, KeepsATablesAxisAndHeader) {
  scratch.write("t.csv", "note;time;volts\n7;0,5;1\n7;1,5;3\n");
  output_of("run denoise t.csv --columns time,3 -o same.csv --set threshold=0 --set wavelet=haar --set levels=1");
  EXPECT_THAT(scratch.read("same.csv"), ::testing::StartsWith("time,volts\n0.5,1"));
  output_of("run fft t.csv --columns signal=time,volts -o spectrum.csv");
  EXPECT_EQ(scratch.read("spectrum.csv"), "time,real,imaginary\n0.5,4,0\n1.5,-2,0\n");
  expect_refusal("weft run denoise t.csv", "has 3 columns, but a signal is one, or two with its axis first");
}

TEST_F(Command, PipesPackedElements) {
  const Buffer image = save("image.bin", DType::int16, {6, 5});
  ASSERT_EQ(shell("echo before >both; cat image.bin | weft run copy - --layout int16:6,5 -o - >>both"), 0);
  EXPECT_EQ(scratch.read("both"), "before\n" + scratch.read("image.bin"));
  output_of("run copy image.bin --layout input=int16:6,5 -o image.npy");
  EXPECT_TRUE(same_bits(load("image.npy"), image));
}

TEST_F(Command, MatchesFromTablesAndRefusesWhatIsNotWhole) {
  scratch.write("events.csv", "1,5\n2,6\n");
  scratch.write("predicates.csv", "40,1,4,5\n9,0,1,0\n");
  output_of("run match events.csv predicates.csv -o matches.csv");
  EXPECT_EQ(scratch.read("matches.csv"), "0,9\n1,9\n1,40\n");
  scratch.write("events.csv", "1,5.5\n2,6\n");
  expect_refusal("weft run match events.csv predicates.csv",
                 "events.csv holds float64 values that 'events' cannot take exactly as int32");
}

TEST_F(Command, CompressesToAnArchiveAndBack) {
  save("photo.png", DType::uint8, {9, 14, 3});
  output_of("run compress photo.png -o small.npz --set codes=12");
  output_of("run decompress small.npz -o back.png");
  EXPECT_THAT(load("back.png").extents(), ElementsAre(9, 14, 3));
  expect_refusal("weft run compress photo.png", "write an .npz file");
  AtomicFile version(scratch / "two.npy");
  formats::write_array(version, eval(cast(2, DType::uint8)));
  version.commit();
  expect_refusal("weft run decompress small.npz version=two.npy", "format version 2, and this Weft reads version 1");
}

TEST_F(Command, OpensAnImageOfFormatVersion1) {
  output_of("run decompress '" SAVED "/image-version-1.npz' -o back.npy");
  EXPECT_TRUE(same_bits(load("back.npy"), formats::read_array(SAVED "/image-version-1.png").array));
}

TEST_F(Command, RefusalsNameTheCauseAndKeepTheOutput) {
  save("image.npy", DType::float32, {9, 9});
  save("atoms.npy", DType::float32, {0, 4});
  scratch.write("cut.npy", scratch.read("image.npy").substr(0, 200));
  expect_refusal("weft run blurr image.npy", "unknown program 'blurr'");
  expect_refusal("weft run blur", "blur needs a file for its input 'image'");
  expect_refusal("weft run blur image.npy image.npy", "no input port left for image.npy");
  expect_refusal("weft run blur img=image.npy", "unknown input port 'img'");
  expect_refusal("weft run blur absent.npy", "absent.npy");
  expect_refusal("weft run blur cut.npy", "cut.npy");
  expect_refusal("weft run denoise image.npy", "image.npy has the shape [9, 9], but 'signal' takes [n]");
  expect_refusal("weft run charge-map atoms.npy", "the atoms have no box");
  expect_refusal("weft run blur image.npy --set sigma=nan",
                 "sigma must be a number above 0, or one for each axis, not 'nan'");
  expect_refusal("weft run blur image.npy --set sigma=1e9", "radius over the limit");
  expect_refusal("weft run blur image.npy --set radius=2.5", "radius must be a whole number");
  expect_refusal("weft run blur image.npy --set edge=tile", "edge must be one of clamp, wrap, mirror, zero");
  expect_refusal("weft run blur image.npy --set sigma", "write NAME=VALUE");
  expect_refusal("weft run charge-map atoms.npy --set shape=4,4", "shape must be 3 whole numbers");
  expect_refusal("weft run blur image.npy --device gpu", "unknown device 'gpu'");
  expect_refusal("WEFT_DEVICE=gpu weft run blur image.npy", "unknown device 'gpu'");
  expect_refusal("weft run blur image.npy --threads 0", "--threads");
  expect_refusal("weft run blur image.npy --report absent/report.json", "cannot write absent/report.json");
}

TEST_F(Command, FailuresWhileRunningKeepTheOutput) {
  save("atoms.npy", DType::float32, {2, 4});
  save("long.npy", DType::float32, {100'000});
  expect_refusal("weft run charge-map atoms.npy --set shape=100000,100000,100000",
                 "cannot write kept.npy: it needs 3.6 PiB", 1);
  expect_refusal("ulimit -f 64; weft run copy long.npy", "cannot write kept.npy: File too large", 1);
}

TEST_F(Command, AKilledRunLeavesNothingBehind) {
  save("atoms.npy", DType::float32, {4000, 4});
  fs::create_directory(scratch / "maps");
  scratch.write("maps/kept.npy", "earlier");
  EXPECT_NE(shell("timeout -s KILL 0.5 '" WEFT_COMMAND
                  "' run charge-map atoms.npy --set shape=200,200,200 --device reference -o maps/kept.npy"),
            0);
  EXPECT_EQ(scratch.read("maps/kept.npy"), "earlier");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch / "maps"), {}), 1);
}

TEST_F(Command, EightProcessesShareOneColdCache) {
  save("signal.npy", DType::float32, {5000});
  ASSERT_EQ(shell("for k in 1 2 3 4 5 6 7 8; do weft run denoise signal.npy -o $k.npy & done; wait"), 0);
  EXPECT_EQ(scratch.read("err"), "");
  output_of("run denoise signal.npy -o warm.npy --report report.json");
  EXPECT_EQ(nlohmann::json::parse(scratch.read("report.json"))["compiled"], 0);
  for (int k = 1; k <= 8; ++k) EXPECT_TRUE(same_bits(load(fmt::format("{}.npy", k)), load("warm.npy")));
}

}  // namespace
}  // namespace weft::testing
