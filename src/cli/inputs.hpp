// Reading the files that a command line gives to a program's ports.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.hpp"
#include "cli/request.hpp"

namespace weft::cli {

/// One port's array.
struct Input {
  Buffer elements;
  std::string source;
  std::vector<std::string> columns{};  // The names of a table's columns, the axis's first.
  std::optional<Buffer> axis{};        // Where each point of a signal lies.
  std::optional<std::int64_t> spectrum{};  // Its number, in a file of spectra.

  catalog::Given given() const { return {elements.dtype(), elements.extents(), source, spectrum.has_value()}; }
};

/// The file of spectra that the program is to run on one by one, if that is what it is given.
std::optional<std::filesystem::path> file_of_spectra(const catalog::Entry& entry, const Request& request);

/// In the ports' order.
std::vector<Input> read_inputs(const catalog::Entry& entry, const Request& request);

}  // namespace weft::cli
