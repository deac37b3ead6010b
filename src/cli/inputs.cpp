#include "cli/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/port_files.hpp"
#include "formats/formats.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;
using catalog::Role;

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> fields;
  std::istringstream stream(text + ",");
  for (std::string field; std::getline(stream, field, ',');) fields.push_back(field);
  return fields;
}

Buffer column_of(const Buffer& table, std::size_t which) {
  Buffer column(DType::float64, {table.extents()[0]});
  for (std::size_t at = which; double& value : column.mutable_values<double>()) {
    value = table.values<double>()[at];
    at += table.extents()[1];
  }
  return column;
}

class Reader {
 public:
  Reader(const catalog::Entry& entry, const Request& request)
      : entry_(entry),
        layouts_(match_options(entry, request.layouts, "--layout")),
        columns_(match_options(entry, request.columns, "--columns")) {}

  Input read(std::size_t port, const fs::path& path) {
    formats::ReadOptions options;
    if (layouts_.contains(port)) options.layout = formats::parse_layout(layouts_.at(port));
    if (columns_.contains(port)) options.columns = split_at_commas(columns_.at(port));
    if (formats::is_archive(path) && !options.layout && options.columns.empty())
      return member_for(entry_.inputs[port], path);
    if (formats::is_raw(path) && !options.layout) options.layout = formats::Layout{entry_.inputs[port].type};
    formats::Contents contents = formats::read_array(path, options);
    std::ranges::for_each(contents.warnings, print_warning);
    Input input{contents.array, path == "-" ? "standard input" : path.string(), contents.annotations.columns};
    if (!formats::is_table(path) || (entry_.role != Role::filter && entry_.role != Role::picker)) return input;

    const std::int64_t width = contents.array.rank() == 2 ? contents.array.extents()[1] : 1;
    if (width > 2 && !entry_.inputs[port].shapes.empty()) {
      refuse("{} has {} columns, but a signal is one, or two with its axis first; choose them with --columns",
             input.source, width);
    }
    if (width == 2) {
      input.axis = column_of(contents.array, 0);
      input.elements = column_of(contents.array, 1);
    }
    return input;
  }

 private:
  // The array of the port's name. An archive's only array will do too, unless the archive stands for several ports.
  Input member_for(const catalog::Port& port, const fs::path& path) {
    const bool is_shared = archives_.contains(path);
    if (!is_shared) archives_.emplace(path, formats::read_archive(path));
    const formats::NamedArrays& arrays = archives_.at(path);
    std::vector<std::string> names;
    for (const auto& [name, array] : arrays) {
      if (name == port.name || name == port.alias || (arrays.size() == 1 && !is_shared))
        return {array, fmt::format("{} in {}", name, path.string())};
      names.push_back(name);
    }
    refuse("{} has no array named '{}' for the port of that name; it has: {}", path.string(), port.name,
           fmt::join(names, ", "));
  }

  const catalog::Entry& entry_;
  std::map<std::size_t, std::string> layouts_;
  std::map<std::size_t, std::string> columns_;
  std::map<fs::path, formats::NamedArrays> archives_;
};

}  // namespace

std::optional<fs::path> file_of_spectra(const catalog::Entry& entry, const Request& request) {
  if (entry.role != Role::copy && entry.role != Role::filter && entry.role != Role::picker) return std::nullopt;
  fs::path path = match_inputs(entry, request.inputs)[0];
  if (!formats::holds_spectra(path)) return std::nullopt;
  if (!request.layouts.empty() || !request.columns.empty())
    refuse("--layout and --columns do not apply to the spectra of {}", path.string());
  return path;
}

std::vector<Input> read_inputs(const catalog::Entry& entry, const Request& request) {
  const std::vector<fs::path> paths = match_inputs(entry, request.inputs);
  if (std::ranges::count(paths, "-") > 1) refuse("standard input can feed only one port");
  Reader reader(entry, request);
  std::vector<Input> inputs;
  for (const fs::path& path : paths) inputs.push_back(reader.read(inputs.size(), path));
  return inputs;
}

}  // namespace weft::cli
