// What an mzML spectrum's terms say of its scan.
#pragma once

#include "spectra/mzml/parser.hpp"

namespace weft::spectra {

Scan scan_of(const MzmlParser& parser, const XmlElement& spectrum);

/// For a parameter that is a time.
double seconds_per_unit(const XmlElement& param);

}  // namespace weft::spectra
