// Matching the files on a command line to a program's ports.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.hpp"

namespace weft::cli {

struct PortFile {
  std::size_t port;
  std::filesystem::path path;
};

/// One file for each input port, in the ports' order.
std::vector<std::filesystem::path> match_inputs(const catalog::Entry& entry, std::span<const std::string> words);

/// At least one file. A port that is named several times is written to several files.
std::vector<PortFile> match_outputs(const catalog::Entry& entry, std::span<const std::string> words);

}  // namespace weft::cli
