#include "services/driver/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "formats/formats.hpp"
#include "formats/in_parts.hpp"
#include "runtime/chunked_run.hpp"
#include "services/driver/port_files.hpp"
#include "spectra/files.hpp"
#include "spectra/signal.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;

class Reader {
 public:
  Reader(const catalog::Entry& entry, const Request& request, bool lets_pipes_flow)
      : entry_(entry),
        request_(request),
        lets_pipes_flow_(lets_pipes_flow),
        is_repeated_(request.repeat > 0),
        memory_{request.memory},
        layouts_(match_options(entry, request.layouts, "--layout")),
        columns_(match_options(entry, request.columns, "--columns")),
        spectra_(match_options(entry, request.spectra, "--spectrum")) {}

  // A vector named `mz` takes the axis of a file that has one.
  Input read(std::size_t port, const fs::path& path) {
    const catalog::Port& taker = entry_.inputs[port];
    const bool is_mz = taker.point() == "mz" && taker.shapes.size() == 1 && taker.shapes[0].size() == 1;
    Input input = read_array(port, path, is_mz || is_along_an_axis(taker.use));
    if (is_mz && input.axis) input.elements = *input.axis;
    input.source = request_.users_name(input.source);
    input.is_picture = formats::is_picture(path);
    return input;
  }

 private:
  Input read_array(std::size_t port, const fs::path& path, bool is_signal) {
    if (spectra_.contains(port)) return chosen_spectrum_of(path, spectra_.at(port));
    formats::ReadOptions options{.needs_floats = is_signal, .memory = memory_};
    if (layouts_.contains(port)) options.layout = formats::parse_layout(layouts_.at(port));
    if (columns_.contains(port)) options.columns = split_at_commas(columns_.at(port));
    if (formats::is_archive(path) && !options.layout && options.columns.empty())
      return named(entry_.inputs[port], path);
    if (formats::is_raw(path) && !options.layout) options.layout = formats::Layout{entry_.inputs[port].type};
    if (formats::is_raw(path) && formats::is_pipe(path) && options.layout && options.columns.empty())
      return from_pipe(path, *options.layout);
    if (const std::optional<formats::OpenArray> open = formats::open_array(path, options)) {
      Input input{{runtime::placeholder(open->source.type, open->source.extents), path.string()}, open->source};
      if (open->start) input.place = {fs::absolute(path).string(), static_cast<std::int64_t>(*open->start)};
      std::ranges::for_each(open->warnings, print_warning);
      input.warnings = open->warnings;
      return input;
    }
    if (is_signal && formats::holds_spectra(path) && !options.layout && options.columns.empty())
      return only_spectrum_of(path);
    formats::Contents contents = spectra::read_array(path, options);
    std::ranges::for_each(contents.warnings, print_warning);
    memory_.held += contents.array.byte_size();
    Input input{{contents.array, path.string(), contents.annotations.columns}};
    input.warnings = contents.warnings;
    if (!formats::is_table(path) || !is_signal) return input;

    const std::int64_t width = contents.array.rank() == 2 ? contents.array.extents()[1] : 1;
    if (width > 2 && !entry_.inputs[port].shapes.empty()) {
      refuse("{} has {} columns, but a signal is one, or two with its axis first; choose them with --columns",
             input.source, width);
    }
    if (width == 2 && entry_.inputs[port].width != 2) split_off_axis(input, !options.columns.empty());
    return input;
  }

  static Input chosen_spectrum_of(const fs::path& path, const std::string& number) {
    std::int64_t index = -1;
    if (std::from_chars(number.data(), std::to_address(number.end()), index).ptr != std::to_address(number.end()) ||
        index < 0)
      refuse("--spectrum takes a whole number from 0, not '{}'", number);
    if (!formats::holds_spectra(path))
      refuse("--spectrum does not apply to {}, which is no file of spectra", path.string());
    return {signal_from(spectra::read_spectrum(path, index), path)};
  }

  static Input only_spectrum_of(const fs::path& path) {
    const spectra::Spectrum spectrum = spectra::read_single_spectrum(path);
    if (spectrum.axis != spectra::SpectrumAxis::mass)
      refuse("{}: its spectrum is not one mass axis in order, so it is no signal", path.string());
    return {signal_from(spectrum, path)};
  }

  Input from_pipe(const fs::path& path, const formats::Layout& layout) const {
    constexpr std::int64_t unknown_length = std::int64_t{1} << 40;
    Input input{{runtime::placeholder(layout.type, layout.extents.value_or(Extents{unknown_length})),
                 path == "-" ? "standard input" : path.string()}};
    input.pipe = std::make_shared<formats::Pipe>(path, layout);
    if (is_repeated_ || input.elements.size() == 0) input.read_whole();
    if (!input.pipe || lets_pipes_flow_) return input;
    const std::optional<Buffer> whole = input.pipe->read_whole(spare_memory() / 8);
    return whole ? Input{{*whole, input.source}} : input;
  }

  // Where an archive is an earlier run's outputs: the one that is the changed input, or else that in its place.
  std::optional<std::string> output_for(const catalog::Port& port, const formats::NamedArrays& arrays) const {
    const auto has = [&](const std::string& name) { return std::ranges::count(std::views::keys(arrays), name) > 0; };
    if (has(port.name + "_out")) return port.name + "_out";
    const auto is_changed = [&](const catalog::Port& input) { return has(input.name + "_out"); };
    if (entry_.outputs.size() != entry_.inputs.size() || std::ranges::any_of(entry_.inputs, is_changed) ||
        !std::ranges::all_of(entry_.outputs, has, &catalog::Port::name))
      return std::nullopt;
    return entry_.outputs[&port - entry_.inputs.data()].name;
  }

  // The array of the port's name. An archive's only array will do too, unless the archive stands for several ports.
  Input named(const catalog::Port& port, const fs::path& path) {
    const bool is_shared = archives_.contains(path);
    formats::NamedArrays& arrays = archives_[path];
    if (!is_shared) {
      arrays = formats::read_archive(path, memory_);
      for (const auto& [name, array] : arrays) memory_.held += array.byte_size();
    }
    std::vector<std::string> names;
    for (const auto& [name, array] : arrays) {
      if (name == port.name || name == port.alias || (arrays.size() == 1 && !is_shared))
        return {{array, fmt::format("{} in {}", name, path.string())}};
      names.push_back(name);
    }
    if (const std::optional<std::string> output = output_for(port, arrays)) {
      const Buffer& array = std::ranges::find(arrays, *output, &formats::NamedArrays::value_type::first)->second;
      return {{array, fmt::format("{} in {}", *output, path.string())}};
    }
    refuse("{} has no array named '{}' for the port of that name; it has: {}", path.string(), port.name,
           fmt::join(names, ", "));
  }

  const catalog::Entry& entry_;
  const Request& request_;
  bool lets_pipes_flow_;
  bool is_repeated_;
  formats::MemoryLimit memory_;
  std::map<std::size_t, std::string> layouts_;
  std::map<std::size_t, std::string> columns_;
  std::map<std::size_t, std::string> spectra_;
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

std::vector<catalog::InputType> types_of(std::span<const Input> inputs) {
  std::vector<catalog::InputType> types;
  for (const Input& input : inputs) types.push_back(input.given());
  return types;
}

std::optional<fs::path> file_of_spectra(const catalog::Entry& entry, const Request& request) {
  const std::optional<SpectrumPorts> ports = spectrum_ports(entry);
  if (!ports || (entry.outputs.size() != 1 && !ports->may_give_mz) || !request.spectra.empty()) return std::nullopt;
  const std::vector<fs::path> paths = match_inputs(entry, request.inputs);
  if (paths.front() != paths.back() || formats::is_archive(paths[0])) return std::nullopt;
  if (!formats::holds_spectra(paths[0])) {
    const bool has_one_spectrum = ports->mz || (formats::is_table(paths[0]) &&
                                                std::ranges::any_of(files_in(request.outputs), formats::holds_spectra));
    return has_one_spectrum ? std::optional(paths[0]) : std::nullopt;
  }
  if (!request.layouts.empty() || !request.columns.empty())
    refuse("--layout and --columns do not apply to the spectra of {}", paths[0].string());
  return paths[0];
}

formats::ReadOptions options_for_spectra(const Request& request) {
  formats::ReadOptions options;
  if (!request.layouts.empty()) options.layout = formats::parse_layout(split_word(request.layouts.back()).second);
  if (!request.columns.empty()) options.columns = split_at_commas(split_word(request.columns.back()).second);
  return options;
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
