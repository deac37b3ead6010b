// The bytes of an mzML file, with its index at the end. Those of a rewritten one are the input's, with edits spliced
// in.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/atomic_file.hpp"
#include "formats/gzip.hpp"
#include "spectra/mzml/parser.hpp"

struct evp_md_ctx_st;

namespace weft::spectra {

/// Puts ASCII markup in place of a range of the input; an empty range inserts it.
struct Edit {
  formats::ByteRange range;
  std::string markup;
};

using Edits = std::list<Edit>;

class MzmlOutput {
 public:
  /// Writes the input's header with its edits. Edits must not overlap; insertions at one place keep their order.
  MzmlOutput(const MzmlParser& input, AtomicFile& file, Edits edits);

  /// For a new file.
  MzmlOutput(AtomicFile& file, bool indexed, std::string prefix = "");
  void write_bytes(std::string_view bytes);
  /// For the spectrum or chromatogram that the next bytes begin.
  void enter_in_index(const XmlTag& record);

  /// Copies a spectrum or a chromatogram, and enters it in the index.
  void write_record(const Record& record, Edits edits);
  /// Copies the rest of the mzML element, and ends the file.
  void finish(const formats::SourceBytes& rest);

 private:
  enum class CodeUnits : std::uint8_t { bytes, utf16_little_endian, utf16_big_endian };

  XmlTag tag(std::string name, XmlAttributes attributes = {}) const;
  void write_index();
  std::string checksum();
  void copy(const formats::SourceBytes& source, std::uint64_t from, Edits edits);
  void write_markup(std::string_view markup);

  AtomicFile& file_;
  bool indexed_;
  std::string prefix_;  // Of the document's namespace.
  CodeUnits units_ = CodeUnits::bytes;
  std::optional<formats::GzipWriter> gzip_;
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> sha1_;  // Null where no checksum is being taken.
  std::uint64_t size_ = 0;                                         // Before compression.
  std::string spectrum_offsets_;                                   // Both hold the index's <offset> elements.
  std::string chromatogram_offsets_;
};

}  // namespace weft::spectra
