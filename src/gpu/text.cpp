#include "gpu/text.hpp"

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

std::string fill(std::string_view form, const Blanks& blanks) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string text;
  for (std::size_t at = form.find('$'); at != std::string_view::npos; at = form.find('$')) {
    const std::size_t end = std::min(form.find_first_not_of(letters, at + 1), form.size());
    const auto blank = blanks.find(form.substr(at + 1, end - at - 1));
    text += blank != blanks.end() ? std::string(form.substr(0, at)) + blank->second : std::string(form.substr(0, end));
    form.remove_prefix(end);
  }
  return text + std::string(form);
}

}  // namespace weft::gpu
