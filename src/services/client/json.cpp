#include "services/client/json.hpp"

#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "base/memory.hpp"

namespace weft::client {
namespace {

constexpr int max_depth = 64;
constexpr std::size_t max_rank = 8;
constexpr std::size_t max_words = 300;

std::string_view words_of(const Json::exception& error) {
  const std::string_view words = error.what();
  return words.substr(words.find(']') + 2, max_words);
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what) {
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') is_quoted = !is_quoted;
    if (!is_quoted) depth += letter == '[' || letter == '{' ? 1 : letter == ']' || letter == '}' ? -1 : 0;
    if (depth > max_depth) refuse("{} is nested more than {} deep", what, max_depth);
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    refuse("{} is not JSON: {}", what, words_of(error));
  }
}

std::string describe_schema_error(const Json::exception& error) {
  return fmt::format("the request does not have the right form: {}", words_of(error));
}

std::string to_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

void Bundle::add(const std::string& name, const Buffer& array) {
  head["arrays"].push_back({{"name", name}, {"type", weft::name_of(array.dtype())}, {"shape", array.extents()}});
  arrays.push_back(array);
}

std::string Bundle::encode() const {
  std::string body = to_text(head) + "\n";
  for (const Buffer& array : arrays) body.append(reinterpret_cast<const char*>(array.data()), array.byte_size());
  return body;
}

Bundle Bundle::decode(std::string_view body) {
  const std::size_t end = std::min(body.find('\n'), body.size());
  Bundle bundle{parse_json(body.substr(0, end), "the body's first line")};
  body.remove_prefix(std::min(end + 1, body.size()));
  for (const Json& array : bundle.head.value("arrays", Json::array())) {
    const std::string name = array.at("name");
    const std::optional<DType> type = parse_dtype(array.at("type").get<std::string>());
    const auto extents = array.at("shape").get<Extents>();
    if (!type || extents.size() > max_rank) refuse("the array '{}' has an unknown type, or too many axes", name);
    const std::size_t size = element_count(*type, extents) * size_of(*type);
    if (size > body.size()) refuse("the array '{}' needs {} bytes, but only {} are left", name, size, body.size());
    const Buffer& elements = bundle.arrays.emplace_back(*type, extents);
    if (*type == DType::boolean && body.substr(0, size).find_first_not_of(std::string_view("\0\1", 2)) != body.npos)
      refuse("the array '{}' has a boolean that is neither 0 nor 1", name);
    body.copy(reinterpret_cast<char*>(elements.mutable_data()), size);
    body.remove_prefix(size);
  }
  if (!body.empty()) refuse("the body has {} bytes more than its arrays", body.size());
  return bundle;
}

}  // namespace weft::client
