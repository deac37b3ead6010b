#include "driver/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "chunks/director.hpp"
#include "driver/port_files.hpp"
#include "formats/formats.hpp"
#include "formats/in_parts.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;
using catalog::Role;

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
  Reader(const catalog::Entry& entry, const Request& request, bool lets_pipes_flow)
      : entry_(entry),
        lets_pipes_flow_(lets_pipes_flow),
        is_repeated_(request.repeat > 0),
        layouts_(match_options(entry, request.layouts, "--layout")),
        columns_(match_options(entry, request.columns, "--columns")) {}

  Input read(std::size_t port, const fs::path& path) {
    formats::ReadOptions options;
    if (layouts_.contains(port)) options.layout = formats::parse_layout(layouts_.at(port));
    if (columns_.contains(port)) options.columns = split_at_commas(columns_.at(port));
    if (formats::is_archive(path) && !options.layout && options.columns.empty())
      return member_for(entry_.inputs[port], path);
    if (formats::is_raw(path) && !options.layout) options.layout = formats::Layout{entry_.inputs[port].type};
    if (formats::is_raw(path) && formats::is_pipe(path) && options.layout && options.columns.empty())
      return from_pipe(path, *options.layout);
    if (const std::optional<formats::OpenArray> open = formats::open_array(path, options)) {
      Input input{.elements = chunks::placeholder(open->source.type, open->source.extents),
                  .source = path.string(),
                  .source_of_parts = open->source};
      // Booleans are not taken just as they lie.
      if (open->source.type != DType::boolean)
        input.place = {fs::absolute(path).string(), static_cast<std::int64_t>(open->start)};
      return input;
    }
    formats::Contents contents = formats::read_array(path, options);
    std::ranges::for_each(contents.warnings, print_warning);
    Input input{contents.array, path.string(), contents.annotations.columns};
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
  Input from_pipe(const fs::path& path, const formats::Layout& layout) const {
    constexpr std::int64_t unknown_length = std::int64_t{1} << 40;
    Input input{.elements = chunks::placeholder(layout.type, layout.extents.value_or(Extents{unknown_length})),
                .source = path == "-" ? "standard input" : path.string(),
                .pipe = std::make_shared<formats::Pipe>(path, layout)};
    if (is_repeated_ || input.elements.size() == 0) input.read_whole();
    if (!input.pipe || lets_pipes_flow_) return input;
    const std::optional<Buffer> whole = input.pipe->read_whole(spare_memory() / 8);
    return whole ? Input{*whole, input.source} : input;
  }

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
  bool lets_pipes_flow_;
  bool is_repeated_;
  std::map<std::size_t, std::string> layouts_;
  std::map<std::size_t, std::string> columns_;
  std::map<fs::path, formats::NamedArrays> archives_;
};

}  // namespace

void Input::read_whole() {
  if (pipe)
    elements = std::exchange(pipe, nullptr)->read_whole(std::numeric_limits<std::uint64_t>::max()).value_or(Buffer());
  if (!source_of_parts) return;
  elements = Buffer(source_of_parts->type, source_of_parts->extents);
  source_of_parts->read(0, {elements.mutable_data(), elements.byte_size()});
  source_of_parts.reset();
}

std::vector<catalog::Given> types_of(std::span<const Input> inputs) {
  std::vector<catalog::Given> types;
  for (const Input& input : inputs) types.push_back(input.given());
  return types;
}

std::optional<fs::path> file_of_spectra(const catalog::Entry& entry, const Request& request) {
  if (entry.role != Role::copy && entry.role != Role::filter && entry.role != Role::picker) return std::nullopt;
  fs::path path = match_inputs(entry, request.inputs)[0];
  if (!formats::holds_spectra(path)) return std::nullopt;
  if (!request.layouts.empty() || !request.columns.empty())
    refuse("--layout and --columns do not apply to the spectra of {}", path.string());
  return path;
}

std::vector<Input> open_inputs(const catalog::Entry& entry, const Request& request, bool lets_pipes_flow) {
  const std::vector<fs::path> paths = match_inputs(entry, request.inputs);
  if (std::ranges::count(paths, "-") > 1) refuse("standard input can feed only one port");
  Reader reader(entry, request, lets_pipes_flow);
  std::vector<Input> inputs;
  for (const fs::path& path : paths) inputs.push_back(reader.read(inputs.size(), path));
  return inputs;
}

}  // namespace weft::driver
