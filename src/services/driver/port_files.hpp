// Matching the words of a command line to a program's ports.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/catalog/entry.hpp"

namespace weft::driver {

struct PortFile {
  std::optional<std::size_t> port;  // Nothing for an archive of all ports.
  std::filesystem::path path;
};

/// The ports of a program that takes one spectrum. The intensities go to a signal, to an operation, or to a port named
/// `intensity`.
struct SpectrumPorts {
  std::size_t intensity;
  std::optional<std::size_t> mz;  // By that name.
  bool takes_centroids;           // Whether it is for any spectrum, and not only for a profile.
  bool may_give_mz;               // Whether two outputs are m/z values and intensities.
};
std::optional<SpectrumPorts> spectrum_ports(const catalog::Entry& entry);

/// One file for each input port, in the ports' order. A single archive stands for all that no word names, and any other
/// single file for both ports of a spectrum.
std::vector<std::filesystem::path> match_inputs(const catalog::Entry& entry, std::span<const std::string> words);

/// At least one file. A port that is named several times is written to several files.
std::vector<PortFile> match_outputs(const catalog::Entry& entry, std::span<const std::string> words);

/// The values of an option that is written [PORT=]VALUE, by input port.
std::map<std::size_t, std::string> match_options(const catalog::Entry& entry, std::span<const std::string> words,
                                                 std::string_view option);

/// The port, if any, and the file, where the program's ports are not known: a word is PORT=FILE unless it is a file's
/// name as it stands.
std::pair<std::string, std::string> split_word(const std::string& word);
/// The file of each such word.
std::vector<std::filesystem::path> files_in(std::span<const std::string> words);

}  // namespace weft::driver
