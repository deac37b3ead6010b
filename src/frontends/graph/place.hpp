// A value in a graph's JSON, with its path for messages.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/diagnostic.hpp"

namespace weft::graph {

using Json = nlohmann::ordered_json;

class Place {
 public:
  Place(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  const Json& json() const { return json_; }
  const std::string& path() const { return path_; }

  template <class... Args>
  [[noreturn]] void fault(fmt::format_string<Args...> message, Args&&... args) const {
    const std::string text = fmt::format(message, std::forward<Args>(args)...);
    throw ProgramError({{.message = (path_.empty() ? "the top" : path_) + ": " + text, .pointer = path_}});
  }

  bool has(const char* key) const { return object().contains(key) && !json_[key].is_null(); }
  Place operator[](const char* key) const {
    if (!has(key)) fault("it needs the key \"{}\"", key);
    return {json_[key], path_ + "/" + key};
  }

  /// The members of the object at the key, or none if the key is absent.
  std::vector<std::pair<std::string, Place>> members(const char* key) const {
    std::vector<std::pair<std::string, Place>> all;
    if (!has(key)) return all;
    for (const auto& [name, value] : (*this)[key].object().get_ref<const Json::object_t&>())
      all.emplace_back(name, Place(value, fmt::format("{}/{}/{}", path_, key, name)));
    return all;
  }
  std::vector<Place> items() const {
    expect(json_.is_array(), "a list");
    std::vector<Place> all;
    for (const Json& item : json_) all.emplace_back(item, fmt::format("{}/{}", path_, all.size()));
    return all;
  }

  std::string text() const { return expect(json_.is_string(), "a string").get<std::string>(); }
  double number() const { return expect(json_.is_number(), "a number").get<double>(); }
  std::int64_t whole(std::int64_t least = 0) const {
    constexpr double limit = 0x1p53;
    const bool fits =
        json_.is_number_integer() && json_.get<double>() >= static_cast<double>(least) && json_.get<double>() < limit;
    return expect(fits, fmt::format("a whole number of {} or more", least)).get<std::int64_t>();
  }

 private:
  const Json& object() const { return expect(json_.is_object(), "an object"); }
  const Json& expect(bool holds, std::string_view what) const {
    if (!holds)
      fault(
          "it must be {}, not {}", what,
          json_.is_structured() ? fmt::format("this {}", json_.type_name()) : json_.dump(-1, ' ', true).substr(0, 40));
    return json_;
  }

  const Json& json_;
  std::string path_;
};

}  // namespace weft::graph
