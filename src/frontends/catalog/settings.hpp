// The parameters of a standard program, from text.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace weft::catalog {

/// `count` finite numbers separated by commas. A count of 0 allows any number of them.
struct Numbers {
  int count = 1;
  bool whole = false;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool excludes_least = false;
  bool may_be_each = false;  // Whether there may be one for each axis instead.
};

struct Choice {
  std::vector<std::string> words;
};

struct Flag {};

struct Parameter {
  std::string name;
  std::variant<Numbers, Choice, Flag> kind;
  std::string default_text;  // Empty where the default depends on other things, which `help` then tells.
  std::string help;

  /// What a value must be: "a number above 0".
  std::string expectation() const;
};

/// The parameter of that name, or else all that have it after the number of a node.
std::vector<const Parameter*> parameters_called(std::span<const Parameter> parameters, const std::string& name);

class Settings {
 public:
  /// Each assignment is NAME=VALUE; the last for a name counts. Throws InputError for an unknown name or a bad value.
  Settings(std::span<const Parameter> parameters, std::span<const std::string> assignments);

  bool has(const std::string& name) const { return values_.contains(name); }
  const std::vector<double>& numbers(const std::string& name) const {
    return std::get<std::vector<double>>(values_.at(name));
  }
  double number(const std::string& name) const { return numbers(name).front(); }
  const std::string& word(const std::string& name) const { return std::get<std::string>(values_.at(name)); }
  bool flag(const std::string& name) const { return std::get<bool>(values_.at(name)); }

  /// The settings whose names begin with the prefix, with the prefix removed.
  Settings within(const std::string& prefix) const;

 private:
  void set(const Parameter& parameter, const std::string& text);

  std::map<std::string, std::variant<std::vector<double>, std::string, bool>> values_;
};

}  // namespace weft::catalog
