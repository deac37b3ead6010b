#include "base/source_text.hpp"

#include <algorithm>

namespace weft {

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

std::string identifier(std::string_view text) {
  std::string word;
  for (const char letter : text) {
    const bool is_kept = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
    word += is_kept ? letter : letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : '_';
  }
  return word.empty() || word[0] < 'a' ? "n" + word : word;
}

}  // namespace weft
