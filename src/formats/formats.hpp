// Reading and writing arrays, in the format that a file's extension names (in any letter case).
// Every error names the file. Every writer leaves the commit to the caller.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/atomic_file.hpp"
#include "formats/memory_limit.hpp"
#include "weft/buffer.hpp"

namespace weft::formats {

/// Where the points of a volume lie in space: element (i, j, k) is at origin + spacing * (i, j, k).
struct Grid {
  std::array<double, 3> origin{};
  double spacing = 1;
};

/// What a format may store beside the elements.
struct Annotations {
  std::optional<Grid> grid;
  std::string quantity;              // What the values on a grid are, with their units.
  std::string conditions;            // Under which they were computed.
  std::vector<std::string> columns;  // A name for each of a table's columns, or none at all.
};

/// The type and shape of the raw data in a .bin file or a standard stream.
struct Layout {
  DType type = DType::float32;
  std::optional<Extents> extents;  // Without them the array is flat.
};

/// Reads "float32:480,640" or "float32".
Layout parse_layout(std::string_view text);

struct ReadOptions {
  std::optional<Layout> layout;      // Needed where `is_raw`.
  std::vector<std::string> columns;  // A table's columns to read, by name or by number from 1. Empty means all.
  bool needs_floats = false;         // Whether a table must be float64, whatever it holds.
  MemoryLimit memory{};
};

struct Contents {
  Buffer array;
  Annotations annotations;
  std::vector<std::string> warnings;  // Each names the file.
};

/// Whether the file holds a series of spectra instead of one array. The `spectra` layer reads those.
bool holds_spectra(const std::filesystem::path& path);
/// .csv, .tsv or .txt.
bool is_table(const std::filesystem::path& path);
/// .npz.
bool is_archive(const std::filesystem::path& path);
/// .bin, or "-" for a standard stream.
bool is_raw(const std::filesystem::path& path);
/// .dx.
bool stores_grid(const std::filesystem::path& path);
/// .png or .jpg.
bool is_picture(const std::filesystem::path& path);
/// .tif or .tiff.
bool is_tiff(const std::filesystem::path& path);
/// .h5 or .hdf5, perhaps with the name of a dataset.
bool is_hdf5(const std::filesystem::path& path);
/// .svg.
bool is_plot(const std::filesystem::path& path);

/// Refuses a path that is no file, a format that cannot be read, and options that the format has no use for.
void check_readable(const std::filesystem::path& path, const ReadOptions& options);

/// A table is [rows, columns], or [rows] with one column. "-" is standard input, as packed elements. An archive must
/// hold exactly one array.
Contents read_array(const std::filesystem::path& path, const ReadOptions& options = {});

/// The columns of a table that hold numbers: the number of each, from 1, and its name or nothing.
std::vector<std::pair<std::size_t, std::string>> list_columns(const std::filesystem::path& path);

/// Refuses a path whose format cannot be written, or cannot hold an array of this type and rank.
/// It lets a run fail before it computes.
void check_writable(const std::filesystem::path& path, DType type, int rank);

void write_array(AtomicFile& file, const Buffer& array, const Annotations& annotations = {});

/// Writes the packed elements, whatever the file's name.
void write_raw(AtomicFile& file, const Buffer& array);

using NamedArrays = std::vector<std::pair<std::string, Buffer>>;

/// The arrays of an npz file, in its order.
NamedArrays read_archive(const std::filesystem::path& path, MemoryLimit memory = {});
/// The same arrays always give the same bytes.
void write_archive(AtomicFile& file, const NamedArrays& arrays);

/// Writes a table some rows at a time: with commas to a .csv file, and with tabs to any other.
class TableWriter {
 public:
  /// Writes the header, unless `columns` is empty.
  TableWriter(AtomicFile& file, const std::vector<std::string>& columns);

  /// Takes real numbers: [rows, columns], or [rows] where there is one column.
  void append(const Buffer& rows);

 private:
  AtomicFile& file_;
  char delimiter_;
  std::size_t width_;  // 0 until it is known.
};

/// Lines over one x axis. The buffers are vectors of any real type, and NaN leaves a gap.
struct Plot {
  struct Line {
    std::string name;  // For the legend.
    Buffer y;
    std::optional<Buffer> x{};  // In place of the plot's.
    bool has_sticks = false;    // Whether each point is a stroke up from 0.
  };

  std::string title, x_label, y_label;
  std::optional<Buffer> x;  // As long as each line. Without it, x counts from 0.
  /// Drawn in order. If there are exactly two, the first is grey, as the "before" of a comparison.
  std::vector<Line> lines;
  std::vector<std::array<double, 2>> marks;  // (x, y). The highest few are labelled with their x.
  std::string marks_name;
  bool is_mirror = false;  // Whether the second line hangs down from the axis.
};

/// SVG, whose size does not grow with the number of points. `path` is for messages.
std::string draw_plot(const Plot& plot, const std::filesystem::path& path);
void write_plot(AtomicFile& file, const Plot& plot);

}  // namespace weft::formats
