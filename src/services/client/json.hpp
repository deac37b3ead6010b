// JSON as the server and its clients exchange it.
#pragma once

#include <nlohmann/json.hpp>

#include "weft/buffer.hpp"

namespace weft::client {

using Json = nlohmann::json;

/// Throws InputError for invalid or too deeply nested JSON. `what` names the text in the message.
Json parse_json(std::string_view text, std::string_view what);
/// The error message for JSON that lacks a key, or has a value of the wrong type.
std::string describe_schema_error(const Json::exception& error);
/// Bytes that are not UTF-8 are replaced.
std::string to_text(const Json& json);

/// The body of a call or its reply: a line of JSON, then the raw bytes of the arrays that its "arrays" key lists.
struct Bundle {
  static constexpr const char* media_type = "application/vnd.weft.arrays";
  static constexpr std::size_t max_bytes = 256 << 20;

  Json head = Json::object();
  std::vector<Buffer> arrays{};

  void add(const std::string& name, const Buffer& array);
  std::string name_of(std::size_t array) const { return head.at("arrays").at(array).at("name"); }

  std::string encode() const;
  static Bundle decode(std::string_view body);
};

}  // namespace weft::client
