// XML elements that remember where they stood in their file, so that a copy can change some and keep the rest.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::formats {

/// Offsets in the uncompressed file.
struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// A run of the file's bytes.
struct SourceBytes {
  std::uint64_t begin = 0;
  std::string bytes;
};

/// Names and values in the file's order. All text in this header is UTF-8, whatever the file's encoding.
using XmlAttributes = std::vector<std::pair<std::string, std::string>>;

struct XmlTag {
  std::string prefix;  // The namespace prefix with its colon; usually empty.
  std::string name;
  XmlAttributes attributes;

  /// Empty where the attribute is absent.
  std::string_view attribute(std::string_view key) const;
  /// Changes or appends the attribute.
  void set(std::string_view key, std::string value);

  /// These write ASCII, which suits any encoding.
  std::string open() const;
  std::string close() const;
  /// The whole element around `content`, which is markup.
  std::string around(std::string_view content) const;
  /// The whole element, with no content.
  std::string alone() const;
};

struct XmlElement {
  XmlTag tag;
  std::string text;  // What stands between the last child, if any, and the end tag.
  std::vector<XmlElement> children;
  std::uint64_t line = 0;
  ByteRange start_tag;
  ByteRange end_tag;  // For <a/>, the empty range after it.

  ByteRange whole() const { return {.begin = start_tag.begin, .end = end_tag.end}; }
  /// The first child of that name, or null.
  const XmlElement* child(std::string_view name) const;
};

/// The text as ASCII for an attribute's value. What XML cannot hold (control codes, broken UTF-8) becomes U+FFFD.
std::string escape_xml(std::string_view text);

}  // namespace weft::formats
