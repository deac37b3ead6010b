#include "spectra/mzml/scan.hpp"

#include <algorithm>
#include <cmath>

#include "spectra/mzml/terms.hpp"

namespace weft::spectra {
namespace {

// The first descendant by that way. A step that is missing is passed over, since mzML 1.0 lacks some lists.
const XmlElement* descend(const XmlElement* from, std::initializer_list<std::string_view> way) {
  for (const std::string_view name : way) {
    if (const XmlElement* const child = from != nullptr ? from->child(name) : nullptr) from = child;
  }
  return from != nullptr && from->tag.name == *std::prev(way.end()) ? from : nullptr;
}

std::optional<int> as_whole(std::optional<double> value) {
  return value && std::abs(*value) >= 1 && std::abs(*value) < 1e9 ? std::optional(static_cast<int>(*value))
                                                                  : std::nullopt;
}

}  // namespace

double seconds_per_unit(const XmlElement& param) {
  const std::string_view unit = param.tag.attribute("unitName");
  if (std::ranges::count(terms::minute, param.tag.attribute("unitAccession")) > 0 || unit == "minute") return 60;
  return unit == "millisecond" ? 1e-3 : unit == "hour" ? 3600 : 1;
}

Scan scan_of(const MzmlParser& parser, const XmlElement& spectrum) {
  const XmlElement* const scan = descend(&spectrum, {"spectrumDescription", "scanList", "scan"});
  const XmlElement* const precursor = descend(&spectrum, {"spectrumDescription", "precursorList", "precursor"});
  const XmlElement* ion = descend(precursor, {"selectedIonList", "selectedIon"});
  if (ion == nullptr) ion = descend(precursor, {"ionSelection"});
  const auto has = [&](std::string_view accession) {
    return parser.find_term(spectrum, accession) != nullptr ||
           (scan != nullptr && parser.find_term(*scan, accession) != nullptr);
  };

  Scan found{as_whole(parser.number_of(&spectrum, terms::ms_level))};
  if (!found.ms_level && has(terms::ms1_spectrum)) found.ms_level = 1;
  if (const std::optional<double> time = parser.number_of(scan, terms::scan_start_time))
    found.retention_time = *time * seconds_per_unit(*parser.find_term(*scan, terms::scan_start_time));
  if (has(terms::positive_scan) != has(terms::negative_scan)) found.polarity = has(terms::positive_scan) ? 1 : -1;
  for (const auto& [holder, accession] : {std::pair(ion, terms::selected_ion_mz),
                                          {ion, terms::mz_value},
                                          {descend(precursor, {"isolationWindow"}), terms::isolation_target}}) {
    if (!found.precursor_mz) found.precursor_mz = parser.number_of(holder, accession);
  }
  if (const std::optional<int> charge = as_whole(parser.number_of(ion, terms::charge_state)))
    found.precursor_charge = std::abs(*charge);
  const std::optional<double> x = parser.number_of(scan, terms::position_x);
  const std::optional<double> y = parser.number_of(scan, terms::position_y);
  if (x && y) found.position = {as_whole(x).value_or(0), as_whole(y).value_or(0)};
  return found;
}

}  // namespace weft::spectra
