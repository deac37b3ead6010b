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

#include "formats/mzml.hpp"
#include "formats/mzml_array.hpp"
#include "formats/xml_reader.hpp"

namespace weft::formats {

/// cvParam and userParam elements.
using Params = std::vector<const XmlElement*>;

bool is_param(const XmlElement& element);

/// The elements that carry a spectrum's terms: itself, and in mzML 1.0 its spectrumDescription.
std::vector<const XmlElement*> term_holders(const XmlElement& spectrum);

class MzmlParser {
 public:
  /// Reads the header.
  explicit MzmlParser(const std::filesystem::path& path);

  XmlReader& xml() { return xml_; }
  /// Whether the mzML element is wrapped in an indexedmzML.
  bool indexed() const { return indexed_; }
  /// The mzML element, with its children up to the run, which comes last and has no content.
  const XmlElement& header() const { return header_; }

  /// The next spectrum or chromatogram. After the last, the reader stands just past the mzML element.
  std::optional<XmlElement> next_record();
  /// To be called on each spectrum in turn.
  Spectrum decode(const XmlElement& spectrum);

  /// An element's own parameters, and those of the groups that it refers to.
  Params params_of(const XmlElement& holder) const;
  /// The spectrum's binaryDataArray with that term, or null.
  const XmlElement* find_array(const XmlElement& spectrum, std::string_view kind) const;
  ArrayEncoding encoding_of(const XmlElement& array) const;

 private:
  void enter_mzml();
  void read_header();
  bool has_term(const XmlElement& holder, std::string_view accession) const;
  std::int64_t length_of(const XmlElement& spectrum, const XmlElement& array) const;
  Buffer decode_values(const XmlElement& spectrum, std::string_view kind) const;

  XmlReader xml_;
  bool indexed_ = false;
  XmlElement header_;
  std::map<std::string, const XmlElement*, std::less<>> groups_;  // They lie in `header_`.
  int depth_ = 0;                                                 // Open elements, from mzML inwards.
  std::int64_t spectra_ = 0;
};

}  // namespace weft::formats
