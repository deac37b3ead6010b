#include "services/driver/identity.hpp"

#include <fstream>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/memory.hpp"
#include "base/packet.hpp"
#include "base/text.hpp"
#include "formats/in_parts.hpp"
#include "formats/input_file.hpp"
#include "formats/raw/pipe.hpp"
#include "programs/catalog.hpp"
#include "services/driver/port_files.hpp"

namespace weft::driver {
namespace {

constexpr std::size_t block_bytes = 4 << 20;

// A dataset's elements may lie in other files, and the rest of its own file may change.
std::string fingerprint_of_dataset(const std::filesystem::path& path) {
  const Source source = formats::open_array(path, {}).value().source;
  const std::size_t bytes = element_count(source.type, source.extents) * size_of(source.type);
  std::string sum = fmt::format("{} {}", name_of(source.type), format_extents(source.extents));
  std::string block;
  for (std::size_t done = 0; done < bytes; done += block.size()) {
    block.resize(std::min(block_bytes, bytes - done));
    source.read(done, std::as_writable_bytes(std::span(block)));
    sum = fingerprint(sum.append(fingerprint(block)));
  }
  return sum;
}

}  // namespace

std::string fingerprint_of_file(const std::filesystem::path& path) {
  formats::expect_regular_file(path);
  std::ifstream file(path, std::ios::binary);
  std::string block(block_bytes, '\0');
  std::string sum;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    sum = fingerprint(sum.append(fingerprint(std::string_view(block).substr(0, file.gcount()))));
  if (!file.eof()) refuse("cannot read {}", path.string());
  return sum;
}

std::string identity_of(const catalog::Entry& entry, const Request& request) {
  std::map<std::string, std::string> settings;
  for (const std::string& setting : request.settings) settings[setting.substr(0, setting.find('='))] = setting;
  std::vector<std::string> inputs;
  for (const std::filesystem::path& path : match_inputs(entry, request.inputs)) {
    if (formats::is_pipe(path))
      refuse("--checkpoint needs files that can be read again, and {} is a pipe", path.string());
    inputs.push_back(formats::is_hdf5(path) ? fingerprint_of_dataset(path)
                                            : path.extension().string() + fingerprint_of_file(path));
  }
  inputs.insert(inputs.end(), request.spectra.begin(), request.spectra.end());
  const std::string program =
      programs::names_a_graph(request.program) ? fingerprint_of_file(request.program) : request.program;
  return fingerprint(pack(program, settings, inputs, request.layouts, request.columns).head);
}

}  // namespace weft::driver
