// Walking an XML file of any size, one element at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/gzip.hpp"
#include "formats/xml/xml.hpp"

struct XML_ParserStruct;

namespace weft::formats {

/// A pull parser over Expat. The caller steps into the elements that are too large to hold, and reads the others
/// whole. The file's bytes are held until the caller takes them, to copy or to drop.
///
/// A document type declaration is refused, so no entity is ever defined, expanded or fetched.
class XmlReader {
 public:
  explicit XmlReader(const std::filesystem::path& path);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;

  const std::filesystem::path& path() const { return path_; }
  double progress() const { return file_.progress(); }

  /// Steps into the next child of the current element and gives it with no content. Where there is none, it steps
  /// out of the current element and gives nothing.
  std::optional<XmlElement> enter();
  /// Reads the content of the element just entered, and steps out of it. Given a descendant's start tag, `text_bytes`
  /// returns how much text that element may have on top of `max_xml_markup_bytes`.
  void read_content(XmlElement& element, const std::function<std::uint64_t(const XmlTag&)>& text_bytes = {});
  /// Allows so much more text until the next `take`.
  void allow_text(std::uint64_t bytes) { allowed_text_ += bytes; }
  /// Checks that the rest of the file is well formed, and drops it.
  void skip_rest();

  /// Returns and releases the bytes since the previous call, up to the end of the last tag consumed.
  SourceBytes take();

 private:
  struct Event {
    bool opens = false;
    XmlTag tag;        // Of a start tag.
    std::string text;  // Before an end tag.
    ByteRange bytes;
    std::uint64_t line = 0;
  };

  template <auto handler, class... Args>
  static void dispatch(void* reader, Args... args);
  void on_start(const char* name, const char** attributes);
  void on_end(const char* name);
  void on_text(const char* text, int size);
  void on_doctype(const char* name, const char* system_id, const char* public_id, int has_subset);
  Event& add_event();

  Event next_event();
  XmlElement start_element(Event event);
  void parse_block();
  std::size_t next_block_size() const;
  [[noreturn]] void refuse_syntax() const;
  std::uint64_t parser_line() const;

  std::filesystem::path path_;
  GzipReader file_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::exception_ptr held_error_;  // From a handler, until Expat has returned.
  bool at_end_ = false;

  std::deque<Event> events_;  // Parsed but not yet stepped over.
  std::string text_;          // Since the last tag parsed.
  int depth_ = 0;

  std::string window_;  // The file's bytes from `window_begin_` on.
  std::uint64_t window_begin_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t position_ = 0;     // Where the last tag that was stepped over ends.
  std::size_t held_elements_ = 0;  // This and the next count from the last `take`.
  std::uint64_t allowed_text_ = 0;
  std::uint64_t unparsed_ = 0;  // The bytes of a token that has not ended yet.
};

}  // namespace weft::formats
