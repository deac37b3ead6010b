#include "frontends/opencl_c/nesting.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <iomanip>
#include <set>
#include <sstream>
#include <vector>

#include "base/errors.hpp"
#include "frontends/opencl_c/source.hpp"

namespace weft::opencl_c {
namespace {

// Three kinds of nesting, from the one that takes the most stack per level to the one that takes the least.
struct Depth {
  int prefixes = 0;   // Brackets, casts and prefix operators.
  int branches = 0;   // Nested statements, labels, conditionals and assignments.
  int operators = 0;  // Other operators, since a chain of them parses as a left-deep tree.
};
constexpr Depth max_depth{256, 1024, 10'000};

constexpr auto nesting_words = std::to_array<std::string_view>({"if", "for", "while", "do", "switch"});
constexpr auto prefix_words = std::to_array<std::string_view>({"sizeof", "vec_step", "__alignof__", "__extension__"});
constexpr auto other_type_words = std::to_array<std::string_view>(
    {"bool",     "half",    "void",     "size_t",     "ptrdiff_t", "intptr_t", "uintptr_t", "signed",
     "unsigned", "const",   "volatile", "enum",       "struct",    "union",    "global",    "constant",
     "local",    "private", "__global", "__constant", "__local",   "__private"});

bool is_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// Other operators are taken a character at a time.
std::size_t token_length(std::string_view text) {
  if (is_word(text[0])) return std::ranges::find_if_not(text, is_word) - text.begin();
  if (text[0] == '"' || text[0] == '\'') return quote_length(text);
  if (text.starts_with("<<=") || text.starts_with(">>=")) return 3;
  return text.starts_with("==") || text.starts_with("!=") || text.starts_with("<=") || text.starts_with(">=") ? 2 : 1;
}

bool is_assignment(std::string_view token) { return token == "=" || token == "<<=" || token == ">>="; }

class NestingMeter {
 public:
  void scan(std::string_view line, const std::string& place) {
    while (!line.empty()) {
      const std::size_t length = token_length(line);
      if (std::isspace(static_cast<unsigned char>(line[0])) == 0) take(line.substr(0, length));
      line.remove_prefix(length);
      const Depth& depth = levels_.back().depth;
      if (depth.prefixes > max_depth.prefixes)
        refuse("{}: brackets, casts and prefix operators nest over {} deep", place, max_depth.prefixes);
      if (depth.branches > max_depth.branches)
        refuse("{}: statements, conditionals and assignments nest over {} deep", place, max_depth.branches);
      if (depth.operators > max_depth.operators)
        refuse("{}: a statement has over {} operators; split it, or use a loop", place, max_depth.operators);
    }
  }

 private:
  // The state within one pair of brackets.
  struct Level {
    Depth start;
    Depth depth = start;
    int statements = start.branches;  // The part of `depth.branches` that a comma does not reset.
    bool is_list = false;             // An initialiser list, whose items do not nest.
    bool is_cast = false;
    bool is_typedef = false;
  };

  bool is_type(std::string_view word) const {
    return parse_type(word.substr(0, word.find_first_of("123468"))) || std::ranges::count(other_type_words, word) > 0 ||
           typedefs_.contains(std::string(word));
  }

  void take(std::string_view token) {
    Level& level = levels_.back();
    if (std::exchange(has_ended_, false)) {
      if (token != "else") level.statements = level.start.branches;
      level.depth = {level.start.prefixes, level.statements, level.start.operators};
    }
    if (previous_ == "(") level.is_cast = is_type(token);
    if (token == "typedef") level.is_typedef = true;
    if (token == ";" && std::exchange(level.is_typedef, false)) typedefs_.insert(previous_);

    if (token == "(" || token == "[" || token == "{") {
      const Depth within{level.depth.prefixes + 1, level.depth.branches, level.depth.operators};
      const bool is_list = token == "{" && (previous_ == "=" || level.is_list);
      levels_.push_back({.start = within, .is_list = is_list});
    } else if (token == ")" || token == "]" || token == "}") {
      close(token);
    } else if (token == ";" || (token == "," && level.is_list)) {
      has_ended_ = true;
    } else if (token == ",") {
      level.depth = {level.start.prefixes, level.statements, level.depth.operators + 1};
    } else if (std::ranges::count(nesting_words, token) > 0 || token == ":" || is_assignment(token)) {
      ++level.depth.branches;
      if (!is_assignment(token)) level.statements = level.depth.branches;
      level.depth.prefixes = level.start.prefixes;
    } else if (is_word(token[0]) || token[0] == '"' || token[0] == '\'') {
      const bool is_prefix = std::ranges::count(prefix_words, token) > 0;
      level.depth.prefixes = is_prefix ? level.depth.prefixes + 1 : level.start.prefixes;
    } else {
      ++level.depth.prefixes;  // An operand resets this, so a binary operator adds only 1.
      ++level.depth.operators;
    }
    previous_ = token;
  }

  void close(std::string_view bracket) {
    if (levels_.size() == 1) return;
    const Level closed = levels_.back();
    levels_.pop_back();
    Level& level = levels_.back();
    level.depth.prefixes = closed.is_cast ? level.depth.prefixes + 1 : level.start.prefixes;
    has_ended_ = bracket == "}" && !closed.is_list;
  }

  std::vector<Level> levels_{Level{}};
  std::set<std::string> typedefs_;
  std::string previous_;
  bool has_ended_ = false;  // A statement has just ended, unless `else` follows.
};

}  // namespace

void check_nesting(std::string_view source) {
  NestingMeter meter;
  std::string part;
  int number = 0;
  std::istringstream lines{std::string(source)};
  for (std::string line; std::getline(lines, line); ++number) {
    const std::optional<std::string_view> directive = directive_of(line);
    const std::string place = fmt::format("{}, line {}", part, number);
    if (!directive) meter.scan(line, place);
    if (directive == "if" || directive == "elif") NestingMeter().scan(line, place);
    if (std::string word; directive == "line" && std::istringstream(line) >> word >> number >> std::quoted(part))
      --number;
  }
}

}  // namespace weft::opencl_c
