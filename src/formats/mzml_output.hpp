// The bytes of a rewritten mzML file: the input's, with edits spliced in and a new index at the end.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/atomic_file.hpp"
#include "formats/gzip.hpp"
#include "formats/xml_reader.hpp"

struct evp_md_ctx_st;

namespace weft::formats {

/// Puts ASCII markup in place of a range of the input; an empty range inserts it.
struct Edit {
  ByteRange range;
  std::string markup;
};

using Edits = std::list<Edit>;

class MzmlOutput {
 public:
  /// Nothing must have been taken from `input` yet. `prefix` is the document's namespace prefix.
  MzmlOutput(XmlReader& input, AtomicFile& file, bool indexed, std::string prefix);

  /// Copies the input up to the last edit's end. Edits must not overlap; insertions at one place keep their order.
  void apply(Edits edits);
  /// Copies a spectrum or a chromatogram, and enters it in the index.
  void write_record(const XmlElement& record, Edits edits);
  /// Copies the input up to where it stands, just past the mzML element, and ends the file.
  void finish();

 private:
  enum class CodeUnits : std::uint8_t { bytes, utf16_little_endian, utf16_big_endian };

  XmlTag tag(std::string name, XmlAttributes attributes = {}) const;
  void write_index();
  std::string checksum();
  void copy_to(std::uint64_t end);
  void write_markup(std::string_view markup);
  void write_bytes(std::string_view bytes);

  XmlReader& input_;
  AtomicFile& file_;
  bool indexed_;
  std::string prefix_;
  CodeUnits units_ = CodeUnits::bytes;
  std::optional<GzipWriter> gzip_;
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> sha1_;  // Null where no checksum is being taken.
  std::uint64_t size_ = 0;                                         // Before compression.
  std::string spectrum_offsets_;                                   // Both are markup.
  std::string chromatogram_offsets_;
};

}  // namespace weft::formats
