// The libFuzzer targets: one for each parser written here. `--target=NAME` picks one, and seeds/NAME has its seeds.
// An input may be read or refused. Any other exception, and any broken promise, is a finding.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>

#include "base/memory.hpp"
#include "formats/formats.hpp"
#include "formats/image/exif.hpp"
#include "formats/in_parts.hpp"
#include "frontends/graph/graph.hpp"
#include "frontends/opencl_c/source.hpp"
#include "spectra/files.hpp"
#include "spectra/mzml/mzml.hpp"
#include "spectra/mzml/numpress.hpp"
#include "weft/error.hpp"

namespace weft::formats {
namespace {

using namespace spectra;
namespace fs = std::filesystem;

// scripts/fuzz gives each run a temporary folder of its own.
fs::path scratch(std::string_view name) { return fs::temp_directory_path() / name; }

fs::path file_of(std::string_view name, std::string_view bytes) {
  fs::remove(scratch(name));
  std::ofstream(scratch(name), std::ios::binary) << bytes;
  return scratch(name);
}

void expect(bool holds, std::string_view promise) {
  if (!holds) throw InternalError(fmt::format("not true: {}", promise));
}

// Inside `steps` a refusal is a finding too.
template <class Steps>
void expect_accepted(const Steps& steps) {
  try {
    steps();
  } catch (const InputError& error) {
    throw InternalError(fmt::format("Weft refuses its own output: {}", error.what()));
  }
}

// A few bytes may rightly stand for a gigabyte, so only the start of a small array is decoded.
void fuzz_tiff(std::string_view bytes) {
  const Source source = open_array(file_of("in.tif", bytes), {}).value().source;
  const std::size_t count = element_count(source.type, source.extents);
  std::vector<std::byte> start(std::min<std::size_t>(count, 4096) * size_of(source.type));
  if (count <= 1 << 20) source.read(0, start);
}

void fuzz_table(std::string_view bytes) {
  const ReadOptions options{.columns = bytes.starts_with("id") ? std::vector<std::string>{"3", "mz"}
                                                               : std::vector<std::string>{}};
  const Contents table = read_array(file_of("in.csv", bytes), options);
  expect_accepted([&] {
    AtomicFile file(scratch("out.csv"));
    write_array(file, table.array, table.annotations);
    file.commit();
    const Buffer back = read_array(file.path()).array;
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    expect(back.extents() == table.array.extents() &&
               std::ranges::equal(back.values<double>(), table.array.values<double>(), same),
           "a written table reads back exactly");
  });
}

void fuzz_mzml(std::string_view bytes) {
  AtomicFile file(scratch("out.mzML"));
  std::int64_t spectra = 0;
  rewrite_mzml(file_of("in.mzML", bytes), file, "fuzz", [&](const Spectrum& spectrum) {
    ++spectra;
    return Revision{spectrum.intensity};
  });
  file.commit();
  expect_accepted([&] { read_spectra(file.path(), [&](const Spectrum&) { --spectra; }); });
  expect(spectra == 0, "a rewritten file has the input's spectra");
}

// Whatever is read can be saved, and read again.
void fuzz_spectra(const fs::path& input) {
  AtomicFile file(scratch("out.mzML"));
  const auto sink = create_spectra(file, "fuzz");
  std::int64_t spectra = 0;
  read_spectra(input, [&](const Spectrum& spectrum) {
    ++spectra;
    sink->add(spectrum);
  });
  sink->finish();
  file.commit();
  expect_accepted([&] { read_spectra(file.path(), [&](const Spectrum&) { --spectra; }); });
  expect(spectra == 0, "a saved file has the input's spectra");
}

// The .ibd file follows the first NUL.
void fuzz_imzml(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  file_of("in.ibd", bytes.substr(std::min(end + 1, bytes.size())));
  fuzz_spectra(file_of("in.imzML", bytes.substr(0, end)));
}

// The first byte picks the code, and the second is the length that the file claims.
void fuzz_numpress(std::string_view bytes) {
  const std::span data(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  if (data.size() >= 2) decode_numpress(data.subspan(2), static_cast<Numpress>(data[0] % 3), data[1]);
}

void fuzz_exif(std::string_view bytes) {
  const int orientation = exif_orientation(bytes).value_or(1);
  expect(orientation >= 1 && orientation <= 8, "an orientation is 1 to 8");
}

// The first line is a layout, and the rest are the elements.
void fuzz_layout(std::string_view bytes) {
  const std::size_t end = bytes.find('\n');
  read_array(file_of("in.bin", bytes.substr(end + 1)), {.layout = parse_layout(bytes.substr(0, end))});
}

void fuzz_graph(std::string_view bytes) {
  const graph::Graph read = graph::parse_graph(bytes, "in.json");
  graph::print_dot(read);
  expect_accepted([&] {
    expect(graph::parse_graph(read.document, "out.json").document == read.document,
           "a written graph reads back the same");
  });
  for (const auto& [name, kernel] : read.kernels) opencl_c::quoting(opencl_c::source_of(kernel));
}

using Target = void (*)(std::string_view);

Target find_target(std::string_view name) {
  const std::map<std::string_view, Target> targets{
      {"exif", fuzz_exif},
      {"graph", fuzz_graph},
      {"imzml", fuzz_imzml},
      {"layout", fuzz_layout},
      {"mgf", [](std::string_view bytes) { fuzz_spectra(file_of("in.mgf", bytes)); }},
      {"msp", [](std::string_view bytes) { fuzz_spectra(file_of("in.msp", bytes)); }},
      {"mzml", fuzz_mzml},
      {"mzxml", [](std::string_view bytes) { fuzz_spectra(file_of("in.mzXML", bytes)); }},
      {"npy", [](std::string_view bytes) { read_array(file_of("in.npy", bytes)); }},
      {"npz", [](std::string_view bytes) { read_archive(file_of("in.npz", bytes)); }},
      {"numpress", fuzz_numpress},
      {"pqr", [](std::string_view bytes) { read_array(file_of("in.pqr", bytes)); }},
      {"table", fuzz_table},
      {"tiff", fuzz_tiff},
  };
  return targets.contains(name) ? targets.at(name) : nullptr;
}

Target chosen = nullptr;  // libFuzzer's entry points share nothing but globals.

}  // namespace
}  // namespace weft::formats

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  constexpr std::string_view option = "--target=";  // libFuzzer ignores options with two dashes.
  for (const std::string_view argument : std::span(*arguments, static_cast<std::size_t>(*count))) {
    if (argument.starts_with(option))
      weft::formats::chosen = weft::formats::find_target(argument.substr(option.size()));
  }
  if (weft::formats::chosen != nullptr) return 0;
  fmt::print(stderr, "give --target=NAME, where NAME is a folder in fuzz/seeds\n");
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    weft::formats::chosen({reinterpret_cast<const char*>(data), size});
  } catch (const weft::InputError&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
