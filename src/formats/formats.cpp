#include "formats/formats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/memory.hpp"
#include "formats/dx/dx.hpp"
#include "formats/hdf5/hdf5.hpp"
#include "formats/image/jpeg.hpp"
#include "formats/image/picture.hpp"
#include "formats/image/png.hpp"
#include "formats/in_parts.hpp"
#include "formats/input_file.hpp"
#include "formats/numpy/npy.hpp"
#include "formats/numpy/npz.hpp"
#include "formats/paths.hpp"
#include "formats/pqr/pqr.hpp"
#include "formats/raw/raw.hpp"
#include "formats/svg/plot.hpp"
#include "formats/table/table.hpp"
#include "formats/tiff/tiff.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

enum class Kind : std::uint8_t { array, archive, hdf5, map, picture, plot, raw, spectra, table, tiff };

struct Format {
  std::string_view extension;
  Kind kind = Kind::array;
  Contents (*read)(const fs::path&, const ReadOptions&) = nullptr;
  void (*write)(AtomicFile&, const Buffer&, const Annotations&) = nullptr;
  void (*check)(const fs::path&, DType, int) = nullptr;  // Null where any array can be written.
  std::string_view why_not;                              // Explains a missing reader or writer.
};

// Adapts a reader that takes no options.
template <auto read>
Contents plainly(const fs::path& path, const ReadOptions& /*options*/) {
  return {read(path)};
}

void write_packed(AtomicFile& file, const Buffer& array, const Annotations& /*annotations*/) { write_raw(file, array); }

// Adapts a reader of parts.
template <auto open>
Contents read_all_parts(const fs::path& path, const ReadOptions& options) {
  const OpenArray parts = open(path, options);
  options.memory.expect_room(path, element_count(parts.source.type, parts.source.extents) * size_of(parts.source.type));
  const Buffer array(parts.source.type, parts.source.extents);
  parts.source.read(0, {array.mutable_data(), array.byte_size()});
  return {array, {}, parts.warnings};
}

void write_as_one_part(AtomicFile& file, const Buffer& array, const Annotations& /*annotations*/) {
  const std::unique_ptr<RowWriter> writer = write_rows(file, {static_cast<double>(array.byte_size()), true});
  writer->append(array);
  writer->finish();
}

constexpr std::string_view only_of_spectra = "it holds mass spectra, so it is written only from an input that does";
constexpr std::string_view no_workbooks = "a workbook is not a text table (save the sheet as CSV)";

constexpr std::array formats{
    Format{".npy", Kind::array, read_npy, write_npy},
    Format{".npz", Kind::archive, read_npz, write_npz},
    Format{".csv", Kind::table, read_table, write_table, check_table},
    Format{".tsv", Kind::table, read_table, write_table, check_table},
    Format{".txt", Kind::table, read_table, write_table, check_table},
    Format{".png", Kind::picture, read_picture, write_png, check_png},
    Format{".jpg", Kind::picture, read_picture, write_jpeg, check_jpeg},
    Format{".jpeg", Kind::picture, read_picture, write_jpeg, check_jpeg},
    Format{".tif", Kind::tiff, read_all_parts<open_tiff>, write_as_one_part, check_tiff},
    Format{".tiff", Kind::tiff, read_all_parts<open_tiff>, write_as_one_part, check_tiff},
    Format{".h5", Kind::hdf5, read_all_parts<open_hdf5>, write_as_one_part},
    Format{".hdf5", Kind::hdf5, read_all_parts<open_hdf5>, write_as_one_part},
    Format{".bin", Kind::raw, read_raw, write_packed},
    Format{".pqr", Kind::array, plainly<read_pqr>, nullptr, nullptr, "PQR files are read but not written"},
    Format{".dx", Kind::map, nullptr, write_dx, check_dx, "OpenDX maps are written but not read"},
    Format{".svg", Kind::plot, nullptr, write_svg, check_svg, "SVG plots are written but not read"},
    Format{".mzML", Kind::spectra, nullptr, nullptr, nullptr, only_of_spectra},
    Format{".mzML.gz", Kind::spectra, nullptr, nullptr, nullptr, only_of_spectra},
    Format{".mzXML", Kind::spectra, nullptr, nullptr, nullptr, only_of_spectra},
    Format{".mzXML.gz", Kind::spectra, nullptr, nullptr, nullptr, only_of_spectra},
    Format{".imzML", Kind::spectra, nullptr, nullptr, nullptr, only_of_spectra},
    Format{".mgf", Kind::spectra, nullptr, nullptr, nullptr, only_of_spectra},
    Format{".msp", Kind::spectra, nullptr, nullptr, nullptr, only_of_spectra},
    Format{.extension = ".pdb", .why_not = "a PDB file has no charges (pdb2pqr makes a PQR file from it)"},
    Format{.extension = ".ibd", .why_not = "it has the arrays of an imzML file (give that file's name)"},
    Format{.extension = ".raw", .why_not = "a vendor's format is closed (msconvert makes an mzML file from it)"},
    Format{.extension = ".xlsx", .why_not = no_workbooks},
    Format{.extension = ".xls", .why_not = no_workbooks},
    Format{.extension = ".ods", .why_not = no_workbooks},
};

const Format* find_format(const fs::path& path) {
  const std::string name = path == standard_stream ? ".bin" : lower_case(file_of(path).filename().string());
  const auto* found =
      std::ranges::find_if(formats, [&](const Format& format) { return name.ends_with(lower_case(format.extension)); });
  return found == formats.end() ? nullptr : found;
}

bool has_kind(const fs::path& path, Kind kind) {
  const Format* format = find_format(path);
  return format != nullptr && format->kind == kind;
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
    if (each.*operation != nullptr || (each.kind == Kind::spectra && verb == "read")) choices.push_back(each.extension);
  }
  refuse("cannot {} {}: {}; use one of {}", verb, path.string(), cause, fmt::join(choices, ", "));
}

}  // namespace

bool holds_spectra(const fs::path& path) { return has_kind(path, Kind::spectra); }
bool is_table(const fs::path& path) { return has_kind(path, Kind::table); }
bool is_archive(const fs::path& path) { return has_kind(path, Kind::archive); }
bool is_raw(const fs::path& path) { return has_kind(path, Kind::raw); }
bool stores_grid(const fs::path& path) { return has_kind(path, Kind::map); }
bool is_picture(const fs::path& path) { return has_kind(path, Kind::picture); }
bool is_tiff(const fs::path& path) { return has_kind(path, Kind::tiff); }
bool is_hdf5(const fs::path& path) { return has_kind(path, Kind::hdf5); }
bool is_plot(const fs::path& path) { return has_kind(path, Kind::plot); }

void check_readable(const fs::path& path, const ReadOptions& options) {
  if (!is_raw(path)) expect_regular_file(file_of(path));
  const Format& format = holds_spectra(path) ? *find_format(path) : format_that_can(&Format::read, "read", path);
  if (options.layout && format.kind != Kind::raw) {
    refuse_file(path, "a layout is only for .bin files and standard input; this file states its own");
  }
  if (!options.columns.empty() && format.kind != Kind::table) {
    refuse_file(path, "columns can be chosen only from a .csv, .tsv or .txt table");
  }
}

Contents read_array(const fs::path& path, const ReadOptions& options) {
  check_readable(path, options);
  if (holds_spectra(path)) bug("a file of spectra is read as one array");
  return find_format(path)->read(path, options);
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
