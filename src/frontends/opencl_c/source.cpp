#include "frontends/opencl_c/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/errors.hpp"

namespace weft::opencl_c {
namespace {

constexpr std::string_view blanks = " \t\v\f";
constexpr auto base_types = std::to_array<std::pair<std::string_view, DType>>({{"char", DType::int8},
                                                                               {"uchar", DType::uint8},
                                                                               {"short", DType::int16},
                                                                               {"ushort", DType::uint16},
                                                                               {"int", DType::int32},
                                                                               {"uint", DType::uint32},
                                                                               {"long", DType::int64},
                                                                               {"ulong", DType::uint64},
                                                                               {"float", DType::float32},
                                                                               {"double", DType::float64}});

// Normalises line ends to \n and joins continued lines, adding empty lines after them to keep the line numbers.
std::string join_lines(std::string_view text) {
  std::string joined;
  std::size_t owed = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (text.substr(at).starts_with("\r\n")) continue;
    if (at < text.size() && text[at] != '\n' && text[at] != '\r') {
      joined += text[at];
    } else if (const std::size_t last = joined.find_last_not_of(blanks);
               last != std::string::npos && joined[last] == '\\') {
      joined.resize(last);
      ++owed;
    } else {
      joined.append(1 + std::exchange(owed, 0), '\n');
    }
  }
  return joined + '\n';
}

// Replaces comments with spaces. A directive continues through a multi-line comment, so those newlines move after it.
std::string blank_comments(std::string_view text, std::string_view part) {
  std::string kept;
  std::size_t line_start = 0;
  std::size_t owed = 0;
  while (!text.empty()) {
    std::size_t length = text[0] == '"' || text[0] == '\'' ? quote_length(text) : 1;
    if (text.starts_with("//")) {
      length = text.find('\n');
    } else if (text.starts_with("/*")) {
      if (text.find("*/", 2) == std::string_view::npos)
        refuse("{}, line {}: a comment has no end", part, std::ranges::count(kept, '\n') + 1);
      length = text.find("*/", 2) + 2;
      const std::size_t first = kept.find_first_not_of(blanks, line_start);
      const bool is_directive = first != std::string::npos && kept[first] == '#';
      for (const char letter : text.substr(0, length)) kept += letter == '\n' && !is_directive ? '\n' : ' ';
      if (is_directive) owed += std::ranges::count(text.substr(0, length), '\n');
    } else {
      kept += text.substr(0, length);
      if (text[0] == '\n') line_start = kept.append(std::exchange(owed, 0), '\n').size();
    }
    text.remove_prefix(length);
  }
  return kept;
}

// Rejects text that could read a file, and returns it without comments, so that compilers get exactly what was checked.
std::string vetted(std::string_view text, std::string_view part) {
  constexpr auto allowed = std::to_array<std::string_view>(
      {"", "define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif", "pragma", "error", "warning"});
  if (text.size() > max_source_bytes) refuse("{}: it is over the limit of {} bytes", part, max_source_bytes);
  std::string clean = blank_comments(join_lines(text), part);
  std::istringstream lines(clean);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const std::optional<std::string_view> directive = directive_of(line);
    if (directive && std::ranges::count(allowed, *directive) == 0)
      refuse("{}, line {}: #{} is not allowed, since a kernel may not read files; paste the code into \"extra\"", part,
             number, directive->substr(0, 20));
    if (directive == "pragma" &&
        (line.find("dependency") != std::string::npos || line.find("__debug") != std::string::npos ||
         line.find("module") != std::string::npos))
      refuse("{}, line {}: this #pragma is not allowed", part, number);
    for (const std::string_view word : {"?\?=", "?\?/", "?\?'", "%:", "__has_include", "__has_embed", "_Pragma"}) {
      if (line.find(word) != std::string::npos) refuse("{}, line {}: '{}' is not allowed", part, number, word);
    }
    if (std::ranges::any_of(line, [](char letter) { return letter == '\0'; }))
      refuse("{}, line {}: it has a null character", part, number);
    const std::size_t hash = line.find('#');
    if (!directive && hash != std::string::npos && line.find_first_of("\"'") > hash)
      refuse("{}, line {}: a # is not at the start of its line", part, number);
  }
  return clean;
}

int bracket_balance(std::string_view line) {
  int balance = 0;
  while (!line.empty()) {
    balance += line[0] == '(' ? 1 : line[0] == ')' ? -1 : 0;
    line.remove_prefix(line[0] == '"' || line[0] == '\'' ? quote_length(line) : 1);
  }
  return balance;
}

}  // namespace

std::size_t quote_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + (end < text.size() && text[end] == text[0] ? 1 : 0), text.size());
}

std::optional<std::string_view> directive_of(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  if (!line.starts_with('#')) return std::nullopt;
  line.remove_prefix(std::min(line.find_first_not_of(blanks, 1), line.size()));
  return line.substr(0, line.find_first_of(" \t\v\f(!\"<"));
}

std::string type_name(DType type, int width) {
  const auto* base = std::ranges::find(base_types, type, &std::pair<std::string_view, DType>::second);
  return fmt::format("{}{}", base != base_types.end() ? base->first : name_of(type),
                     width > 1 ? std::to_string(width) : "");
}

std::optional<std::pair<DType, int>> parse_type(std::string_view name) {
  for (const auto& [word, type] : base_types) {
    for (const int width : {1, 2, 4, 8, 16}) {
      if (name == type_name(type, width)) return std::pair(type, width);
    }
  }
  return std::nullopt;
}

bool is_sized_by_parameters(const Kernel& kernel) {
  return std::ranges::any_of(kernel.work_items,
                             [](const WorkItems& each) { return std::holds_alternative<std::string>(each); });
}

// A parameter comes as a buffer of one element, so that a body that runs as written needs no other kind of argument.
std::string source_of(const Kernel& kernel) {
  std::vector<std::string> arguments;
  std::string counts;
  std::string scalars;
  for (const bool is_output : {true, false}) {
    for (const Point& point : kernel.points) {
      if ((point.role == Point::Role::output) != is_output) continue;
      const bool is_scalar = point.role == Point::Role::parameter;
      const std::string type = type_name(point.type, point.width);
      arguments.push_back(
          fmt::format("global {}{}* {}{}", is_output ? "" : "const ", type, is_scalar ? "weft_" : "", point.name));
      if (point.role == Point::Role::constant) counts += fmt::format(", const int sz_{}", point.name);
      if (is_scalar) scalars += fmt::format(" {0} {1} = weft_{1}[0];", type, point.name);
    }
  }
  return fmt::format(
      "#pragma OPENCL FP_CONTRACT OFF\n#line 1 \"extra\"\n{}#line 1 \"points\"\nkernel void {}({}{}) {{{}\n#line 1 "
      "\"body\"\n{}}}\n",
      vetted(kernel.extra, "extra"), entry_name, fmt::join(arguments, ", "), counts, scalars,
      vetted(kernel.body, "body"));
}

Diagnostic in_users_text(Diagnostic error, const Kernel& kernel) {
  if (error.part != "body" && error.part != "extra") return {fmt::format("{}: {}", place_of_points, error.message)};
  std::istringstream lines(join_lines(error.part == "body" ? kernel.body : kernel.extra));
  std::string line;
  for (unsigned number = 0; number < error.line; ++number) std::getline(lines, line);
  const auto continues_a_character = [](unsigned char byte) { return byte >> 6 == 0b10; };
  error.column -= std::ranges::count_if(line.substr(0, std::max(error.column, 1U) - 1), continues_a_character);
  error.message.insert(0, fmt::format("{}, line {}, column {}: ", error.part, error.line, error.column));
  return error;
}

// The source is stringified in pieces. A piece ends at a directive, so that it sees the macros defined at that point,
// and after a statement, so that a #line can keep its line number.
std::string quoting(const std::string& source) {
  std::string text =
      "#define WEFT_AS_IT_IS(...) #__VA_ARGS__\n#define WEFT_EXPANDED(...) WEFT_AS_IT_IS(__VA_ARGS__)\nconstant char* "
      "constant weft_text = \"\"\n";
  std::istringstream lines(source);
  std::string file;
  int number = 0;
  int depth = 0;
  bool is_open = false;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::optional<std::string_view> directive = directive_of(line);
    const std::size_t last = line.find_last_not_of(blanks);
    if (directive == "line") {
      file = line.substr(line.find('"') + 1, line.rfind('"') - line.find('"') - 1);
      number = 0;
    }
    if (directive && is_open && depth == 0) text += ")\n";
    if (directive && depth == 0) is_open = false;
    if (directive && directive != "pragma") text += line + "\n";
    if (directive || last == std::string::npos) continue;
    if (!is_open) text += fmt::format("\n#line {0}\n\"\\n#line {0} \\\"{1}\\\"\\n\" WEFT_EXPANDED(", number, file);
    depth += bracket_balance(line);
    is_open = depth != 0 || (line[last] != ';' && line[last] != '{' && line[last] != '}');
    text += line + (is_open ? "\n" : ")\n");
  }
  return text + ";\n";
}

}  // namespace weft::opencl_c
