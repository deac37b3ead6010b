#include "files.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>
#include <thread>

#include "command.hpp"
#include "formats/formats.hpp"
#include "harness.hpp"
#include "spectra/files.hpp"
#include "spectra/mzml/array.hpp"

namespace weft::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t points = 20'000;  // In a spectrum.
constexpr int runs = 3;

std::vector<double> mz_values() {
  std::vector<double> mz(points);
  for (std::size_t k = 0; k < points; ++k) mz[k] = 200 * std::pow(10.0, static_cast<double>(k) / points);
  return mz;
}

// Peaks over noise, which is the hardest case for zlib.
std::vector<float> intensities(std::mt19937& random) {
  std::normal_distribution<float> noise(100, 10);
  std::vector<float> values(points);
  for (std::size_t k = 0; k < points; ++k) {
    const float distance = (static_cast<float>(k % 500) - 250) / 4;
    values[k] = noise(random) + 5000 * std::exp(-distance * distance);
  }
  return values;
}

std::string term(std::string_view accession, std::string_view name, std::string_view value = "") {
  return fmt::format(R"(<cvParam cvRef="MS" accession="MS:{}" name="{}" value="{}"/>)", accession, name, value) + '\n';
}

std::string array_markup(const Buffer& values, const std::string& kind, bool zlib) {
  const std::string text = spectra::encode_array(values, zlib);
  return fmt::format(
      "<binaryDataArray encodedLength=\"{}\">\n{}{}{}<binary>{}</binary>\n</binaryDataArray>\n", text.size(),
      values.dtype() == DType::float32 ? term("1000521", "32-bit float") : term("1000523", "64-bit float"),
      zlib ? term("1000574", "zlib compression") : term("1000576", "no compression"), kind, text);
}

// It is marked as indexed, so the output gets an index and a checksum.
void generate_mzml(const fs::path& path, std::uint64_t bytes, bool zlib) {
  std::mt19937 random(1);
  const std::string mz = array_markup(Buffer::copy_of(mz_values()), term("1000514", "m/z array"), zlib);
  std::vector<std::string> arrays(16);
  for (std::string& both : arrays)
    both = mz + array_markup(Buffer::copy_of(intensities(random)), term("1000515", "intensity array"), zlib);
  const std::string terms = term("1000128", "profile spectrum") + term("1000504", "base peak m/z", "0") +
                            term("1000505", "base peak intensity", "0") + term("1000285", "total ion current", "0");
  AtomicFile file(path);
  file.write("<indexedmzML>\n<mzML version=\"1.1.0\">\n<run id=\"bench\">\n<spectrumList>\n");
  for (std::size_t k = 0; file.size() < bytes; ++k) {
    file.write(
        fmt::format("<spectrum index=\"{0}\" id=\"scan={0}\" defaultArrayLength=\"{1}\">\n{2}"
                    "<binaryDataArrayList count=\"2\">\n{3}</binaryDataArrayList>\n</spectrum>\n",
                    k, points, terms, arrays[k % arrays.size()]));
  }
  file.write("</spectrumList>\n</run>\n</mzML>\n</indexedmzML>\n");
  file.commit();
}

void generate_csv(const fs::path& path, std::uint64_t bytes) {
  std::mt19937 random(1);
  const std::vector<double> mz = mz_values();
  const std::vector<float> intensity = intensities(random);
  std::string rows;
  for (std::size_t k = 0; k < points; ++k) rows += fmt::format("{:.6f},{}\n", mz[k], intensity[k]);
  AtomicFile file(path);
  file.write("mz,intensity\n");
  while (file.size() < bytes) file.write(rows);
  file.commit();
}

void read_through(const fs::path& path) {
  std::vector<char> block(std::size_t{1} << 20);
  std::ifstream file(path, std::ios::binary);
  while (file.read(block.data(), std::ssize(block))) continue;
}

// The first run, which fills the kernel cache, is not timed.
void print_row(std::string_view name, std::string_view program, const fs::path& input, std::string_view output) {
  std::vector<double> command;
  std::vector<double> reading;
  Usage usage{};
  for (int run = 0; run <= runs; ++run) {
    usage = run_command(input.parent_path(), fmt::format("{} {}", program, input.filename().string()), output);
    if (run == 0) continue;
    command.push_back(usage.seconds);
    reading.push_back(seconds_of([&] { read_through(input); }));
  }
  const double megabytes = static_cast<double>(fs::file_size(input)) / 1e6;
  fmt::print("| {} | {:.0f} | {:.2f} | {:.0f} | {:.0f} | {:.2f} |\n", name, megabytes, median_of(command),
             megabytes / median_of(command), usage.peak_bytes / 1e6, median_of(reading));
  std::fflush(stdout);
}

// In this process, with nothing written.
void print_reading(std::string_view name, const fs::path& input, const std::function<void()>& parse) {
  std::vector<double> parsing;
  std::vector<double> reading;
  for (int run = 0; run < runs; ++run) {
    parsing.push_back(seconds_of(parse));
    reading.push_back(seconds_of([&] { read_through(input); }));
  }
  const double megabytes = static_cast<double>(fs::file_size(input)) / 1e6;
  fmt::print("| {} | {:.0f} | {:.2f} | {:.0f} | | {:.2f} |\n", name, megabytes, median_of(parsing),
             megabytes / median_of(parsing), median_of(reading));
}

}  // namespace

void print_file_speeds(const fs::path& scratch) {
  fmt::print(
      "\n| File | MB | Seconds | MB/s | Peak memory (MB) | Seconds to read the bytes |\n|---|--:|--:|--:|--:|--:|\n");
  for (const bool zlib : {false, true}) {
    const fs::path run = scratch / "big.mzML";
    const std::string kind = zlib ? "mzML with zlib arrays" : "plain mzML";
    generate_mzml(run, 1'000'000'000, zlib);
    print_reading("decoding alone, " + kind, run, [&] {
      spectra::map_spectra(run, static_cast<int>(std::thread::hardware_concurrency()),
                           [](const spectra::Spectrum& /*spectrum*/) { return [] {}; });
    });
    for (const std::string program : {"denoise", "centroid"})
      print_row(fmt::format("{}, {}", program, kind), program, run, "out.mzML");
    fs::remove(run);
  }
  generate_csv(scratch / "big.csv", 500'000'000);
  print_reading("CSV, read into an array", scratch / "big.csv", [&] { formats::read_array(scratch / "big.csv"); });
  print_row("copy, CSV to npy", "copy", scratch / "big.csv", "out.npy");
}

}  // namespace weft::bench
