#include "formats/xml/xml.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text_file.hpp"

namespace weft::formats {
namespace {

bool is_xml_character(std::uint32_t code) {
  return code == '\t' || code == '\n' || code == '\r' || (code >= ' ' && code < 0xd800) ||
         (code >= 0xe000 && code <= 0xfffd) || (code >= 0x10000 && code <= 0x10ffff);
}

std::string unclosed(const XmlTag& tag) {
  std::string text = "<" + tag.prefix + tag.name;
  for (const auto& [key, value] : tag.attributes) text += fmt::format(R"( {}="{}")", key, escape_xml(value));
  return text;
}

}  // namespace

std::string_view XmlTag::attribute(std::string_view key) const {
  const auto found = std::ranges::find(attributes, key, &XmlAttributes::value_type::first);
  return found == attributes.end() ? std::string_view() : found->second;
}

void XmlTag::set(std::string_view key, std::string value) {
  const auto found = std::ranges::find(attributes, key, &XmlAttributes::value_type::first);
  if (found == attributes.end()) {
    attributes.emplace_back(key, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

std::string XmlTag::open() const { return unclosed(*this) + ">"; }

std::string XmlTag::close() const { return "</" + prefix + name + ">"; }

std::string XmlTag::around(std::string_view content) const { return open().append(content).append(close()); }

std::string XmlTag::alone() const { return unclosed(*this) + "/>"; }

const XmlElement* XmlElement::child(std::string_view name) const {
  const auto found = std::ranges::find_if(children, [&](const XmlElement& each) { return each.tag.name == name; });
  return found == children.end() ? nullptr : &*found;
}

std::string escape_xml(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    switch (const std::uint32_t code = take_code_point(text)) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default:
        if (code >= ' ' && code <= '~') {
          escaped += static_cast<char>(code);
        } else {
          escaped += fmt::format("&#{};", is_xml_character(code) ? code : replacement_character);
        }
    }
  }
  return escaped;
}

}  // namespace weft::formats
