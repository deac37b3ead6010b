#include "services/driver/identity.hpp"

#include <fstream>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/packet.hpp"
#include "formats/input_file.hpp"
#include "formats/paths.hpp"
#include "formats/raw/pipe.hpp"
#include "programs/catalog.hpp"
#include "services/driver/port_files.hpp"

namespace weft::driver {

std::string fingerprint_of_file(const std::filesystem::path& path) {
  formats::expect_regular_file(path);
  std::ifstream file(path, std::ios::binary);
  std::string block(4 << 20, '\0');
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
    const std::filesystem::path file = formats::file_of(path);
    inputs.push_back(file.extension().string() + fingerprint_of_file(file) + formats::dataset_of(path));
  }
  inputs.insert(inputs.end(), request.spectra.begin(), request.spectra.end());
  const std::string program =
      programs::names_a_graph(request.program) ? fingerprint_of_file(request.program) : request.program;
  return fingerprint(pack(program, settings, inputs, request.layouts, request.columns).head);
}

}  // namespace weft::driver
