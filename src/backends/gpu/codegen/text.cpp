#include "backends/gpu/codegen/text.hpp"

#include <algorithm>

namespace weft::gpu {

void Text::add(std::string_view lines) {
  while (!lines.empty()) {
    std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    if (line.empty()) continue;
    if (line.starts_with('}')) --depth_;
    text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, line);
    if (line.ends_with('{')) ++depth_;
  }
}

}  // namespace weft::gpu
