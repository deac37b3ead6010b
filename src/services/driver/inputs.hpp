// Reading the files that a command line gives to a program's ports.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/formats.hpp"
#include "formats/raw/pipe.hpp"
#include "frontends/catalog/entry.hpp"
#include "runtime/remote_workers.hpp"
#include "services/driver/request.hpp"
#include "spectra/signal.hpp"
#include "weft/job.hpp"

namespace weft::driver {

/// One port's array. Until it is read, `elements` has only its type and shape; a pipe's first extent may be unknown.
struct Input : spectra::Signal {
  std::optional<Source> source_of_parts{};
  std::optional<runtime::FileLocation> place{};  // Where that source's bytes are in its file.
  std::shared_ptr<formats::Pipe> pipe{};
  bool is_picture = false;
  std::vector<std::string> warnings{};  // Of its reader, which have been printed.

  void read_whole();
  catalog::InputType given() const { return {elements.dtype(), elements.extents(), source, spectrum.has_value()}; }
};

/// The file of spectra that the program is to run on one by one, if that is what it is given.
std::optional<std::filesystem::path> file_of_spectra(const catalog::Entry& entry, const Request& request);
/// For a table or an array that is read as a spectrum.
formats::ReadOptions options_for_spectra(const Request& request);

/// Opens the inputs in the ports' order. Files that can be read in parts are not read yet, nor are pipes that are long
/// or that `lets_pipes_flow` leaves to be streamed.
std::vector<Input> open_inputs(const catalog::Entry& entry, const Request& request, bool lets_pipes_flow = false);

std::vector<catalog::InputType> types_of(std::span<const Input> inputs);

}  // namespace weft::driver
