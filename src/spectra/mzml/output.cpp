#include "spectra/mzml/output.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <utility>

#include "formats/input_file.hpp"

namespace weft::spectra {
namespace {

void expect_digest(bool succeeded, const AtomicFile& file) {
  if (!succeeded) fail("cannot write {}: OpenSSL cannot compute its SHA-1 checksum", file.path().string());
}

}  // namespace

MzmlOutput::MzmlOutput(AtomicFile& file, bool indexed, std::string prefix)
    : file_(file), indexed_(indexed), prefix_(std::move(prefix)), sha1_(nullptr, EVP_MD_CTX_free) {
  if (formats::lower_case(file.path().extension().string()) == ".gz") gzip_.emplace(file);
  if (indexed_) {
    sha1_.reset(EVP_MD_CTX_new());
    expect_digest(sha1_ && EVP_DigestInit_ex(sha1_.get(), EVP_sha1(), nullptr) == 1, file);
  }
}

MzmlOutput::MzmlOutput(const MzmlParser& input, AtomicFile& file, Edits edits)
    : MzmlOutput(file, input.indexed(), input.header().tag.prefix) {
  // UTF-16 starts with a byte order mark, or with an ASCII character and so a zero byte.
  const std::string_view start = std::string_view(input.header_source().bytes).substr(0, 2);
  if (start == "\xff\xfe" || start[1] == '\0') units_ = CodeUnits::utf16_little_endian;
  if (start == "\xfe\xff" || start[0] == '\0') units_ = CodeUnits::utf16_big_endian;
  copy(input.header_source(), 0, std::move(edits));
}

void MzmlOutput::write_record(const Record& record, Edits edits) {
  const XmlElement& element = record.element;
  write_bytes(std::string_view(record.source.bytes).substr(0, element.start_tag.begin - record.source.begin));
  if (indexed_) enter_in_index(element.tag);
  copy(record.source, element.start_tag.begin, std::move(edits));
}

void MzmlOutput::enter_in_index(const XmlTag& record) {
  XmlTag offset = tag("offset", {{"idRef", std::string(record.attribute("id"))}});
  for (const std::string_view key : {"nativeID", "spotID"}) {
    if (const std::string_view value = record.attribute(key); !value.empty()) offset.set(key, std::string(value));
  }
  std::string& offsets = record.name == "spectrum" ? spectrum_offsets_ : chromatogram_offsets_;
  offsets += fmt::format("\n      {}", offset.around(std::to_string(size_)));
}

void MzmlOutput::finish(const formats::SourceBytes& rest) {
  write_bytes(rest.bytes);
  if (indexed_) write_index();
  write_markup("\n");
  if (gzip_) gzip_->finish();
}

XmlTag MzmlOutput::tag(std::string name, XmlAttributes attributes) const {
  return {.prefix = prefix_, .name = std::move(name), .attributes = std::move(attributes)};
}

void MzmlOutput::write_index() {
  const auto write_offsets = [&](std::string kind, std::string_view offsets) {
    const XmlTag index = tag("index", {{"name", std::move(kind)}});
    write_markup(fmt::format("\n    {}{}\n    {}", index.open(), offsets, index.close()));
  };
  const bool has_chromatograms = !chromatogram_offsets_.empty();
  const bool has_spectra = !spectrum_offsets_.empty() || !has_chromatograms;  // The list must not be empty.
  const XmlTag list = tag("indexList", {{"count", has_spectra && has_chromatograms ? "2" : "1"}});

  write_markup("\n  ");
  const std::uint64_t list_offset = size_;
  write_markup(list.open());
  if (has_spectra) write_offsets("spectrum", spectrum_offsets_);
  if (has_chromatograms) write_offsets("chromatogram", chromatogram_offsets_);
  write_markup(fmt::format("\n  {}\n  {}\n  {}", list.close(),
                           tag("indexListOffset").around(std::to_string(list_offset)), tag("fileChecksum").open()));
  // The checksum covers the file up to here, its own start tag included.
  write_markup(fmt::format("{}{}\n{}", checksum(), tag("fileChecksum").close(), tag("indexedmzML").close()));
}

std::string MzmlOutput::checksum() {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  expect_digest(EVP_DigestFinal_ex(sha1_.get(), digest.data(), nullptr) == 1, file_);
  sha1_.reset();
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void MzmlOutput::copy(const formats::SourceBytes& source, std::uint64_t from, Edits edits) {
  const std::string_view bytes = source.bytes;
  edits.sort([](const Edit& a, const Edit& b) {
    return std::pair(a.range.begin, a.range.end) < std::pair(b.range.begin, b.range.end);
  });
  for (const Edit& edit : edits) {
    if (edit.range.begin < from) bug("two edits of {} overlap", file_.path().string());
    write_bytes(bytes.substr(from - source.begin, edit.range.begin - from));
    write_markup(edit.markup);
    from = edit.range.end;
  }
  write_bytes(bytes.substr(from - source.begin));
}

void MzmlOutput::write_markup(std::string_view markup) {
  if (units_ == CodeUnits::bytes) return write_bytes(markup);
  const std::size_t low_byte = units_ == CodeUnits::utf16_big_endian ? 1 : 0;
  std::string wide(2 * markup.size(), '\0');
  for (std::size_t k = 0; k < markup.size(); ++k) wide[2 * k + low_byte] = markup[k];
  write_bytes(wide);
}

void MzmlOutput::write_bytes(std::string_view bytes) {
  size_ += bytes.size();
  if (sha1_) expect_digest(EVP_DigestUpdate(sha1_.get(), bytes.data(), bytes.size()) == 1, file_);
  if (gzip_) {
    gzip_->write(bytes);
  } else {
    file_.write(bytes);
  }
}

}  // namespace weft::spectra
