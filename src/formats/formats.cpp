#include "formats/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "formats/dx.hpp"
#include "formats/input_file.hpp"
#include "formats/mzml.hpp"
#include "formats/npy.hpp"
#include "formats/png.hpp"
#include "formats/pqr.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

Buffer read_intensities(const std::filesystem::path& path) { return read_single_spectrum(path).intensity; }

struct Format {
  std::string_view extension;
  Buffer (*read)(const fs::path&) = nullptr;
  void (*write)(AtomicFile&, const Buffer&, const Annotations&) = nullptr;
  void (*check)(const fs::path&, DType, int) = nullptr;  // Null where any array can be written.
  std::string_view why_not;                              // Explains a missing reader or writer.
  bool spectra = false;
};

constexpr std::string_view no_new_mzml = "mzML is written only as a copy of an mzML input with new intensities";
constexpr std::string_view no_jpeg = "JPEG is not supported";
constexpr std::string_view no_tables = "text tables are not supported";

constexpr std::array formats{
    Format{.extension = ".npy", .read = read_npy, .write = write_npy},
    Format{.extension = ".png", .read = read_png, .write = write_png, .check = check_png},
    Format{.extension = ".pqr", .read = read_pqr, .why_not = "PQR files are read but not written"},
    Format{.extension = ".dx", .write = write_dx, .check = check_dx, .why_not = "OpenDX maps are written but not read"},
    Format{.extension = ".mzML", .read = read_intensities, .why_not = no_new_mzml, .spectra = true},
    Format{.extension = ".mzML.gz", .read = read_intensities, .why_not = no_new_mzml, .spectra = true},
    Format{.extension = ".pdb", .why_not = "a PDB file has no charges (pdb2pqr makes a PQR file from it)"},
    Format{.extension = ".npz", .why_not = "npz archives are not supported"},
    Format{.extension = ".jpg", .why_not = no_jpeg},
    Format{.extension = ".jpeg", .why_not = no_jpeg},
    Format{.extension = ".csv", .why_not = no_tables},
    Format{.extension = ".tsv", .why_not = no_tables},
    Format{.extension = ".txt", .why_not = no_tables},
    Format{.extension = ".bin", .why_not = "raw binary files are not supported"},
};

const Format* find_format(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  const auto* found =
      std::ranges::find_if(formats, [&](const Format& format) { return name.ends_with(lower_case(format.extension)); });
  return found == formats.end() ? nullptr : found;
}

// The path's format, which must have the function `operation`.
template <class Function>
const Format& format_that_can(Function Format::* operation, std::string_view verb, const fs::path& path) {
  const Format* format = find_format(path);
  if (format != nullptr && format->*operation != nullptr) return *format;

  std::string cause = "it has no extension to tell its format";
  if (format != nullptr) {
    cause = format->why_not;
  } else if (path.has_extension()) {
    cause = fmt::format("unknown extension '{}'", path.extension().string());
  }
  std::vector<std::string_view> choices;
  for (const Format& each : formats) {
    if (each.*operation != nullptr) choices.push_back(each.extension);
  }
  refuse("cannot {} {}: {}; use one of {}", verb, path.string(), cause, fmt::join(choices, ", "));
}

}  // namespace

bool holds_spectra(const fs::path& path) {
  const Format* format = find_format(path);
  return format != nullptr && format->spectra;
}

Buffer read_array(const fs::path& path) {
  expect_regular_file(path);
  return format_that_can(&Format::read, "read", path).read(path);
}

void check_writable(const fs::path& path, DType type, int rank) {
  const Format& format = format_that_can(&Format::write, "write", path);
  if (format.check != nullptr) format.check(path, type, rank);
}

void write_array(AtomicFile& file, const Buffer& array, const Annotations& annotations) {
  check_writable(file.path(), array.dtype(), array.rank());
  find_format(file.path())->write(file, array, annotations);
}

}  // namespace weft::formats
