#include "frontends/catalog/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::catalog {
namespace {

std::optional<double> parse_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && std::isfinite(value) ? std::optional(value)
                                                                                          : std::nullopt;
}

std::optional<std::vector<double>> parse(const Numbers& kind, const std::string& text) {
  std::vector<double> values;
  std::istringstream fields(text + ",");
  for (std::string field; std::getline(fields, field, ',');) {
    const std::optional<double> value = parse_number(field);
    if (!value || *value < kind.least || *value > kind.most || (kind.excludes_least && *value == kind.least))
      return std::nullopt;
    if (kind.whole && *value != std::floor(*value)) return std::nullopt;
    values.push_back(*value);
  }
  return kind.count == 0 || kind.may_be_each || std::ssize(values) == kind.count ? std::optional(values) : std::nullopt;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::optional<std::string> parse(const Choice& kind, const std::string& text) {
  const auto word =
      std::ranges::find_if(kind.words, [&](const std::string& each) { return equal_ignoring_case(each, text); });
  return word != kind.words.end() ? std::optional(*word) : std::nullopt;
}

std::optional<bool> parse(Flag /*kind*/, const std::string& text) {
  if (parse(Choice{{"true", "yes", "1"}}, text)) return true;
  if (parse(Choice{{"false", "no", "0"}}, text)) return false;
  return std::nullopt;
}

std::string describe(const Numbers& kind) {
  const std::string noun = kind.whole ? "whole number" : "number";
  std::string text = kind.count == 1   ? "a " + noun
                     : kind.count == 0 ? noun + "s"
                                       : fmt::format("{} {}s", kind.count, noun);
  if (std::isfinite(kind.most)) {
    text += fmt::format(" from {} to {}", kind.least, kind.most);
  } else if (std::isfinite(kind.least)) {
    text += kind.excludes_least ? fmt::format(" above {}", kind.least) : fmt::format(" of {} or more", kind.least);
  }
  if (kind.may_be_each) return text + ", or one for each axis";
  return kind.count == 1 ? text : text + ", parted by commas";
}

std::string describe(const Choice& kind) { return fmt::format("one of {}", fmt::join(kind.words, ", ")); }
std::string describe(Flag /*kind*/) { return "true or false"; }

}  // namespace

std::string Parameter::expectation() const {
  return std::visit([](const auto& each) { return describe(each); }, kind);
}

std::vector<const Parameter*> parameters_called(std::span<const Parameter> parameters, const std::string& name) {
  std::vector<const Parameter*> found;
  for (const Parameter& parameter : parameters) {
    if (parameter.name == name) return {&parameter};
    if (parameter.name.ends_with("." + name) && name.find('.') == name.npos) found.push_back(&parameter);
  }
  return found;
}

Settings::Settings(std::span<const Parameter> parameters, std::span<const std::string> assignments) {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) {
    names.push_back(parameter.name);
    if (!parameter.default_text.empty()) set(parameter, parameter.default_text);
  }
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) refuse("'{}' is not a setting; write NAME=VALUE", assignment);
    const std::string name = assignment.substr(0, equals);
    const std::vector<const Parameter*> found = parameters_called(parameters, name);
    if (found.empty()) refuse("{}", unknown_name("parameter", name, names));
    if (found.size() > 1)
      refuse("several nodes have the parameter '{}'; name one, as in {} or {}", name, found[0]->name, found[1]->name);
    set(*found[0], assignment.substr(equals + 1));
  }
}

Settings Settings::within(const std::string& prefix) const {
  Settings part({}, {});
  for (auto entry = values_.lower_bound(prefix); entry != values_.end() && entry->first.starts_with(prefix); ++entry)
    part.values_.emplace(entry->first.substr(prefix.size()), entry->second);
  return part;
}

void Settings::set(const Parameter& parameter, const std::string& text) {
  std::visit(
      [&](const auto& kind) {
        const auto value = parse(kind, text);
        if (!value) refuse("{} must be {}, not '{}'", parameter.name, parameter.expectation(), text);
        values_[parameter.name] = *value;
      },
      parameter.kind);
}

}  // namespace weft::catalog
