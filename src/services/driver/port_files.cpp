#include "services/driver/port_files.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/formats.hpp"
#include "formats/paths.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;

auto find_port(std::span<const catalog::Port> ports, const std::string& name) {
  return std::ranges::find_if(ports, [&](const catalog::Port& port) { return port.is_called(name); });
}

// The word as PORT=FILE, unless it is a file with "=" in its name.
std::optional<PortFile> parse_named(std::span<const catalog::Port> ports, const std::string& word,
                                    std::string_view kind) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos || word.find('/') < equals) return std::nullopt;
  const std::string name = word.substr(0, equals);
  const auto port = find_port(ports, name);
  if (port != ports.end()) return PortFile{static_cast<std::size_t>(port - ports.begin()), word.substr(equals + 1)};
  if (std::error_code unreadable; fs::exists(formats::file_of(word), unreadable)) return std::nullopt;
  std::vector<std::string> names(ports.size());
  std::ranges::transform(ports, names.begin(), &catalog::Port::name);
  refuse("{} (a parameter goes after --set, and a file with '=' in its name after ./)",
         unknown_name(fmt::format("{} port", kind), name, names));
}

// Files without a name go, in order, to the ports that no word names. A program's only output goes to all of them.
std::vector<PortFile> match(const catalog::Entry& entry, std::span<const catalog::Port> ports,
                            std::span<const std::string> words, std::string_view kind) {
  std::vector<PortFile> files;
  std::vector<std::string> unnamed;
  for (const std::string& word : words) {
    if (const auto named = parse_named(ports, word, kind)) {
      files.push_back(*named);
    } else {
      unnamed.push_back(word);
    }
  }
  const bool is_archive = unnamed.size() == 1 && formats::is_archive(unnamed[0]) && ports.size() > files.size() + 1;
  if (is_archive) {
    files.push_back({std::nullopt, unnamed[0]});
    return files;
  }
  std::size_t port = 0;
  for (const std::string& word : unnamed) {
    while (std::ranges::count(files, port, &PortFile::port) > 0) ++port;
    const bool is_only_output = kind == "output" && ports.size() == 1;
    if (port >= ports.size() && !is_only_output)
      refuse("{} has no {} port left for {}; see 'weft help {}'", entry.name, kind, word, entry.name);
    files.push_back({is_only_output ? 0 : port, word});
  }
  return files;
}

}  // namespace

std::optional<SpectrumPorts> spectrum_ports(const catalog::Entry& entry) {
  const std::span ports(entry.inputs);
  const auto mz = find_port(ports, "mz");
  if (ports.size() != (mz != ports.end() ? 2 : 1)) return std::nullopt;
  const std::size_t other = mz == ports.begin() ? 1 : 0;
  const bool is_signal = ports[other].use == catalog::Use::signal;
  const bool is_named = ports[other].is_called("intensity");
  if (ports[other].use < catalog::Use::copied && !is_named) return std::nullopt;
  return SpectrumPorts{other, mz != ports.end() ? std::optional(1 - other) : std::nullopt, !is_signal,
                       is_named && !is_signal};
}

std::vector<fs::path> match_inputs(const catalog::Entry& entry, std::span<const std::string> words) {
  const std::vector<PortFile> files = match(entry, entry.inputs, words, "input");
  if (files.size() == 1 && spectrum_ports(entry)) return {entry.inputs.size(), files[0].path};
  std::vector<fs::path> paths;
  for (const catalog::Port& port : entry.inputs) {
    const auto count = std::ranges::count(files, paths.size(), &PortFile::port);
    if (count == 0 && !files.empty() && !files.back().port) {
      paths.push_back(files.back().path);
      continue;
    }
    if (count == 0) refuse("{} needs a file for its input '{}': {}", entry.name, port.name, port.help);
    if (count > 1) refuse("the input '{}' is given {} files", port.name, count);
    paths.push_back(std::ranges::find(files, paths.size(), &PortFile::port)->path);
  }
  return paths;
}

std::vector<PortFile> match_outputs(const catalog::Entry& entry, std::span<const std::string> words) {
  if (words.empty()) refuse("{} needs a file for its output '{}'; give it with -o", entry.name, entry.outputs[0].name);
  std::vector<PortFile> files = match(entry, entry.outputs, words, "output");
  const bool is_first_alone = files.size() == 1 && files[0].port && files[0].path == words[0];
  if (entry.outputs_go_together && is_first_alone)
    refuse("{} gives several arrays, which {} cannot hold; write an .npz file", entry.name, words[0]);
  return files;
}

std::map<std::size_t, std::string> match_options(const catalog::Entry& entry, std::span<const std::string> words,
                                                 std::string_view option) {
  std::map<std::size_t, std::string> values;
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    const std::span ports(entry.inputs);
    if (const auto port = find_port(ports, name); port != ports.end() && name != word) {
      values[port - ports.begin()] = word.substr(name.size() + 1);
    } else if (entry.inputs.size() == 1 || spectrum_ports(entry)) {
      values[0] = values[entry.inputs.size() - 1] = word;
    } else {
      refuse("{} {}: begin it with the name of an input port and '='; see 'weft help {}'", option, word, entry.name);
    }
  }
  return values;
}

std::pair<std::string, std::string> split_word(const std::string& word) {
  const std::size_t equals = word.find('=');
  std::error_code unknown;
  if (equals == std::string::npos || word.find('/') < equals || fs::exists(formats::file_of(word), unknown))
    return {"", word};
  return {word.substr(0, equals), word.substr(equals + 1)};
}

std::vector<fs::path> files_in(std::span<const std::string> words) {
  std::vector<fs::path> files;
  for (const std::string& word : words) files.emplace_back(split_word(word).second);
  return files;
}

}  // namespace weft::driver
