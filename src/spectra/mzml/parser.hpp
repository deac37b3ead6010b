// The structure of an mzML file: a header, held whole, then a run of spectra and chromatograms, held one at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/xml/reader.hpp"
#include "spectra/mzml/array.hpp"
#include "spectra/mzml/ibd.hpp"
#include "spectra/pipeline.hpp"

namespace weft::spectra {

using formats::XmlAttributes;
using formats::XmlElement;
using formats::XmlTag;

/// cvParam and userParam elements.
using Params = std::vector<const XmlElement*>;

bool is_param(const XmlElement& element);
/// Whether the parameter is an array's precision or compression.
bool states_encoding(const XmlElement& param);

/// The elements that carry a spectrum's terms: itself, and in mzML 1.0 its spectrumDescription.
std::vector<const XmlElement*> term_holders(const XmlElement& spectrum);

/// A spectrum or a chromatogram.
struct Record {
  XmlElement element;
  formats::SourceBytes source;  // The file's bytes from the end of the previous record, or of the header, to its end.
  std::int64_t index = 0;       // The number of spectra before it.
  double progress = 0;

  bool is_spectrum() const { return element.tag.name == "spectrum"; }
};

/// The const functions may be called from other threads while one reads on.
class MzmlParser {
 public:
  /// Reads the header.
  explicit MzmlParser(const std::filesystem::path& path);

  /// Whether the mzML element is wrapped in an indexedmzML.
  bool indexed() const { return indexed_; }
  bool has_external_arrays() const { return binary_.has_value(); }
  /// The mzML element, with its children up to the run, which comes last and has no content.
  const XmlElement& header() const { return header_; }
  const formats::SourceBytes& header_source() const { return header_source_; }

  std::optional<Record> next_record();
  /// After the last record, gives the rest of the mzML element, and checks that what follows it is well formed.
  formats::SourceBytes finish();

  Spectrum decode(const Record& record) const;

  /// An element's own parameters, and those of the groups that it refers to.
  Params params_of(const XmlElement& holder) const;
  /// The spectrum's binaryDataArray with that term, or null.
  const XmlElement* find_array(const XmlElement& spectrum, std::string_view kind) const;
  ArrayEncoding encoding_of(const XmlElement& array) const;
  /// The values of a spectrum's or a chromatogram's array with that term. Empty where it has none.
  Buffer decode_values(const XmlElement& spectrum, std::string_view kind) const;
  /// The value of the parameter with that term, if it is a finite number.
  std::optional<double> number_of(const XmlElement* holder, std::string_view accession) const;
  /// The parameter with that term, or null.
  const XmlElement* find_term(const XmlElement& holder, std::string_view accession) const;

 private:
  void enter_mzml();
  void read_header();
  Spectrum decode(const XmlElement& spectrum) const;
  Buffer decode_external(const XmlElement& array, const std::string& subject) const;
  SpectrumAxis axis_of(const XmlElement& spectrum, const Buffer& mz) const;
  std::int64_t length_of(const XmlElement& spectrum, const XmlElement& array) const;

  formats::XmlReader xml_;
  bool indexed_ = false;
  XmlElement header_;
  formats::SourceBytes header_source_;
  std::map<std::string, const XmlElement*, std::less<>> groups_;  // Parameter groups by id; they point into `header_`.
  int depth_ = 0;                                                 // Open elements, from mzML inwards.
  std::int64_t spectra_ = 0;
  std::optional<BinaryFile> binary_;  // Of imzML.
};

/// Does `work` for each remaining record, as in `process_in_order`. A continuation may refer to its record.
void process_records(MzmlParser& parser, int threads, const std::function<Continuation(const Record&)>& work);

}  // namespace weft::spectra
