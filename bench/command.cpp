#include "command.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "harness.hpp"

namespace weft::bench {

// GNU time measures, since a child of this process would count this process's memory as its own.
Usage run_command(const std::filesystem::path& folder, std::string_view words, std::string_view output) {
  const std::string line = fmt::format("cd '{}' && WEFT_CACHE=. /usr/bin/time -f %M -o peak '{}' run {} -o {}",
                                       folder.string(), WEFT_COMMAND, words, output);
  int status = 0;
  double kibibytes = 0;
  const double seconds = seconds_of([&] { status = std::system(line.c_str()); });
  if (status != 0 || !(std::ifstream(folder / "peak") >> kibibytes)) throw std::runtime_error("this failed: " + line);
  std::filesystem::remove(folder / output);
  return {seconds, kibibytes * 1024};
}

}  // namespace weft::bench
