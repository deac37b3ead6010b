#include "formats/xml/reader.hpp"

#include <expat.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/text_file.hpp"

namespace weft::formats {
namespace {

constexpr std::size_t block_size = std::size_t{1} << 17;

static_assert(sizeof(XML_Index) == 8, "files over 2 GiB need 64-bit offsets from Expat");

}  // namespace

// An exception must not cross Expat's C frames. Expat may call a few more handlers after it is told to stop.
template <auto handler, class... Args>
void XmlReader::dispatch(void* reader, Args... args) {
  auto& self = *static_cast<XmlReader*>(reader);
  if (self.held_error_) return;
  try {
    (self.*handler)(args...);
  } catch (...) {
    self.held_error_ = std::current_exception();
    XML_StopParser(self.parser_.get(), XML_FALSE);
  }
}

XmlReader::XmlReader(const std::filesystem::path& path)
    : path_(path), file_(path), parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!parser_) fail("{}: out of memory while starting the XML parser", path.string());
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(parser_.get(), dispatch<&XmlReader::on_start>, dispatch<&XmlReader::on_end>);
  XML_SetCharacterDataHandler(parser_.get(), dispatch<&XmlReader::on_text>);
  XML_SetStartDoctypeDeclHandler(parser_.get(), dispatch<&XmlReader::on_doctype>);
}

std::optional<XmlElement> XmlReader::enter() {
  Event event = next_event();
  if (!event.opens) return std::nullopt;
  return start_element(std::move(event));
}

void XmlReader::read_content(XmlElement& element, const std::function<std::uint64_t(const XmlTag&)>& text_bytes) {
  Event event = next_event();
  for (; event.opens; event = next_event()) {
    XmlElement& child = element.children.emplace_back(start_element(std::exchange(event, {})));
    if (text_bytes) allowed_text_ += text_bytes(child.tag);
    read_content(child, text_bytes);
  }
  element.text = std::move(event.text);
  element.end_tag = event.bytes;
}

void XmlReader::skip_rest() {
  while (!at_end_) {
    if (!events_.empty()) taken_ = events_.back().bytes.end;
    events_.clear();
    parse_block();
  }
}

SourceBytes XmlReader::take() {
  held_elements_ = 0;
  allowed_text_ = 0;
  const std::uint64_t begin = std::exchange(taken_, position_);
  return {.begin = begin, .bytes = window_.substr(begin - window_begin_, position_ - begin)};
}

void XmlReader::on_start(const char* name, const char** attributes) {
  if (++depth_ > max_xml_depth) refuse_line(path_, parser_line(), "elements nest more than {} deep", max_xml_depth);
  Event& event = add_event();
  event.opens = true;
  const std::string_view qualified = name;
  const std::size_t colon = qualified.find(':');
  event.tag.prefix = qualified.substr(0, colon == std::string_view::npos ? 0 : colon + 1);
  event.tag.name = qualified.substr(event.tag.prefix.size());
  event.tag.attributes.reserve(static_cast<std::size_t>(XML_GetSpecifiedAttributeCount(parser_.get()) / 2));
  for (; *attributes != nullptr; attributes += 2) event.tag.attributes.emplace_back(attributes[0], attributes[1]);
  text_.clear();
}

void XmlReader::on_end(const char* /*name*/) {
  --depth_;
  add_event().text = std::exchange(text_, {});
}

void XmlReader::on_text(const char* text, int size) { text_.append(text, static_cast<std::size_t>(size)); }

void XmlReader::on_doctype(const char* /*name*/, const char* /*system_id*/, const char* /*public_id*/,
                           int /*has_subset*/) {
  refuse_line(path_, parser_line(), "a DOCTYPE is not accepted, because entities are never expanded; remove it");
}

XmlReader::Event& XmlReader::add_event() {
  const auto begin = static_cast<std::uint64_t>(XML_GetCurrentByteIndex(parser_.get()));
  const auto size = static_cast<std::uint64_t>(XML_GetCurrentByteCount(parser_.get()));
  return events_.emplace_back(Event{.bytes = {.begin = begin, .end = begin + size}, .line = parser_line()});
}

XmlReader::Event XmlReader::next_event() {
  while (events_.empty()) {
    if (at_end_) bug("{} was read past its root element", path_.string());
    parse_block();
  }
  Event event = std::move(events_.front());
  events_.pop_front();
  position_ = event.bytes.end;
  return event;
}

XmlElement XmlReader::start_element(Event event) {
  if (++held_elements_ > max_xml_held_elements) {
    refuse_line(path_, event.line, "one part of the file has more than {} elements", max_xml_held_elements);
  }
  return {.tag = std::move(event.tag), .line = event.line, .start_tag = event.bytes};
}

// Expat rescans an unfinished token from its start with each block. Doubling the block keeps the total time linear.
std::size_t XmlReader::next_block_size() const {
  const std::uint64_t limit = std::min<std::uint64_t>(max_xml_markup_bytes + allowed_text_, max_xml_held_bytes);
  if (window_.size() >= limit) {
    refuse_line(path_, parser_line(), "one part of the file is over the limit of {}{}",
                format_bytes(limit < max_xml_held_bytes ? max_xml_markup_bytes : limit),
                limit < max_xml_held_bytes ? ", beside arrays of the lengths that it states" : "");
  }
  return std::max<std::uint64_t>(block_size, std::min(unparsed_, limit - window_.size()));
}

void XmlReader::parse_block() {
  window_.erase(0, taken_ - window_begin_);
  window_begin_ = taken_;
  const std::size_t held = window_.size();
  window_.resize(held + next_block_size());
  const std::size_t count = file_.read(std::span(window_).subspan(held));
  window_.resize(held + count);
  at_end_ = count == 0;
  if (at_end_ && window_begin_ + held == 0) refuse_file(path_, "the file is empty");

  const XML_Status status = XML_Parse(parser_.get(), &window_[held], static_cast<int>(count), at_end_ ? 1 : 0);
  if (held_error_) std::rethrow_exception(held_error_);
  if (status != XML_STATUS_OK) refuse_syntax();
  const XML_Index parsed = XML_GetCurrentByteIndex(parser_.get());  // -1 if Expat has deferred parsing the block.
  unparsed_ = parsed < 0 ? unparsed_ + count : window_begin_ + window_.size() - parsed;
}

void XmlReader::refuse_syntax() const {
  if (const std::uint64_t at = XML_GetCurrentByteIndex(parser_.get()) - window_begin_; at < window_.size()) {
    std::string_view rest = std::string_view(window_).substr(at);
    if (XML_GetErrorCode(parser_.get()) == XML_ERROR_INVALID_TOKEN && take_code_point(rest) == replacement_character) {
      refuse_line(path_, parser_line(),
                  "the byte 0x{:02X} is not UTF-8; save the file as UTF-8, or state encoding=\"ISO-8859-1\" in its "
                  "first line",
                  static_cast<unsigned char>(window_[at]));
    }
  }
  switch (const XML_Error error = XML_GetErrorCode(parser_.get())) {
    case XML_ERROR_NO_MEMORY: fail("{}: out of memory while parsing XML", path_.string());
    case XML_ERROR_NO_ELEMENTS:
    case XML_ERROR_UNCLOSED_TOKEN:
    case XML_ERROR_PARTIAL_CHAR:
    case XML_ERROR_UNCLOSED_CDATA_SECTION: refuse_line(path_, parser_line(), "the file is cut short");
    case XML_ERROR_UNKNOWN_ENCODING:
      refuse_line(path_, parser_line(), "the encoding is not supported; use UTF-8, UTF-16, ISO-8859-1 or US-ASCII");
    default: refuse_line(path_, parser_line(), "the file is not valid XML: {}", XML_ErrorString(error));
  }
}

std::uint64_t XmlReader::parser_line() const { return XML_GetCurrentLineNumber(parser_.get()); }

}  // namespace weft::formats
