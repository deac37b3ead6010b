// A new mzML file. Its header counts the spectra, so they wait in a spool until the last has come.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/spool.hpp"
#include "spectra/mzml/chromatograms.hpp"
#include "spectra/mzml/mzml.hpp"
#include "spectra/mzml/output.hpp"
#include "spectra/mzml/terms.hpp"

namespace weft::spectra {
namespace {

constexpr std::size_t spool_memory = 32 << 20;

constexpr std::string_view index_opening =
    R"(<indexedmzML xmlns="http://psi.hupo.org/ms/mzml" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://psi.hupo.org/ms/mzml http://psidev.info/files/ms/mzML/xsd/mzML1.1.2_idx.xsd">
)";

constexpr std::string_view header_form = R"(<mzML xmlns="http://psi.hupo.org/ms/mzml" version="1.1.0">
  <cvList count="3">
    <cv id="MS" fullName="Proteomics Standards Initiative Mass Spectrometry Ontology" URI="https://raw.githubusercontent.com/HUPO-PSI/psi-ms-CV/master/psi-ms.obo"/>
    <cv id="UO" fullName="Unit Ontology" URI="http://purl.obolibrary.org/obo/uo.obo"/>
    <cv id="IMS" fullName="Mass Spectrometry Imaging Ontology" URI="https://raw.githubusercontent.com/imzML/imzML/master/imagingMS.obo"/>
  </cvList>
  <fileDescription><fileContent>{content}</fileContent></fileDescription>
  <softwareList count="1"><software id="weft" version="{version}">{software}</software></softwareList>
  <instrumentConfigurationList count="1"><instrumentConfiguration id="unknown">{instrument}</instrumentConfiguration></instrumentConfigurationList>
  <dataProcessingList count="1"><dataProcessing id="weft_processing"><processingMethod order="0" softwareRef="weft">{processing}</processingMethod></dataProcessing></dataProcessingList>
  <run id="run" defaultInstrumentConfigurationRef="unknown">
    <spectrumList count="{count}" defaultDataProcessingRef="weft_processing">
)";

struct Unit {
  std::string_view accession;
  std::string_view name;
};

constexpr Unit in_mz{terms::mz_value, "m/z"};
constexpr Unit in_counts{"MS:1000131", "number of detector counts"};
constexpr Unit in_seconds{"UO:0000010", "second"};

template <class Value = std::string_view>
std::string param(std::string_view accession, std::string_view name, const Value& value = "", Unit unit = {}) {
  const auto vocabulary = [](std::string_view term) { return term.substr(0, term.find(':')); };
  const std::string units = unit.name.empty() ? ""
                                              : fmt::format(R"( unitCvRef="{}" unitAccession="{}" unitName="{}")",
                                                            vocabulary(unit.accession), unit.accession, unit.name);
  return fmt::format(R"(<cvParam cvRef="{}" accession="{}" name="{}" value="{}"{}/>)", vocabulary(accession), accession,
                     name, formats::escape_xml(fmt::to_string(value)), units);
}

std::string kind_of_spectrum(const Scan& scan) {
  if (!scan.ms_level) return param(terms::mass_spectrum, "mass spectrum");
  return scan.ms_level == 1 ? param(terms::ms1_spectrum, "MS1 spectrum") : param(terms::msn_spectrum, "MSn spectrum");
}

std::string summary_markup(const Spectrum& spectrum) {
  const Scan& scan = spectrum.scan;
  const ScanSummary summary = summarise(scan, spectrum.intensity);
  std::string markup = kind_of_spectrum(scan);
  if (scan.ms_level) markup += param(terms::ms_level, "ms level", *scan.ms_level);
  if (scan.polarity)
    markup +=
        scan.polarity > 0 ? param(terms::positive_scan, "positive scan") : param(terms::negative_scan, "negative scan");
  markup += spectrum.centroid ? param(terms::centroid_spectrum, "centroid spectrum")
                              : param(terms::profile_spectrum, "profile spectrum");
  markup += param(terms::total_ion_current, "total ion current", summary.total);
  if (!summary.base_peak) return markup;
  return markup + param(terms::base_peak_mz, "base peak m/z", value_at(spectrum.mz, *summary.base_peak), in_mz) +
         param(terms::base_peak_intensity, "base peak intensity", summary.highest, in_counts);
}

std::string scan_markup(const Scan& scan) {
  std::string own;
  if (scan.retention_time) own += param(terms::scan_start_time, "scan start time", *scan.retention_time, in_seconds);
  if (const auto& position = scan.position)
    own +=
        param(terms::position_x, "position x", (*position)[0]) + param(terms::position_y, "position y", (*position)[1]);
  std::string list =
      fmt::format("\n<scanList count=\"1\">{}<scan>{}</scan></scanList>", param("MS:1000795", "no combination"), own);
  if (!scan.precursor_mz) return list;
  return fmt::format(
      "{}\n<precursorList count=\"1\"><precursor><selectedIonList "
      "count=\"1\"><selectedIon>{}{}</selectedIon></selectedIonList>"
      "<activation>{}</activation></precursor></precursorList>",
      list, param(terms::selected_ion_mz, "selected ion m/z", *scan.precursor_mz, in_mz),
      scan.precursor_charge ? param(terms::charge_state, "charge state", *scan.precursor_charge) : "",
      param("MS:1000044", "dissociation method"));
}

std::string array_markup(const Buffer& values, const std::string& kind) {
  const std::string text = encode_array(values, true);
  return fmt::format(
      "\n<binaryDataArray encodedLength=\"{}\">{}{}{}<binary>{}</binary></binaryDataArray>", text.size(),
      values.dtype() == DType::float32 ? param(terms::float32, "32-bit float") : param(terms::float64, "64-bit float"),
      text.empty() ? param(terms::no_compression, "no compression")
                   : param(terms::zlib_compression, "zlib compression"),
      kind, text);
}

bool is_in_pairs(std::string_view id) {
  return !id.empty() && std::ranges::all_of(std::views::split(id, ' '), [](const auto& letters) {
    const std::string_view word(letters.begin(), letters.end());
    return word.size() > 2 && word.find('=', 1) < word.size() - 1 &&
           std::ranges::all_of(word, [](char letter) { return letter > ' '; });
  });
}

class NewMzml final : public SpectrumSink {
 public:
  NewMzml(AtomicFile& file, std::string processing) : file_(file), processing_(std::move(processing)) {}

  // The schema wants ids that differ, and consist of pairs such as scan=5. Any other becomes the title.
  void write(const Spectrum& spectrum) override {
    const std::string numbered = fmt::format("index={}", records_.size());
    const bool keeps_id =
        is_in_pairs(spectrum.id) && !spectrum.id.starts_with("index=") && ids_.insert(spectrum.id).second;
    const XmlTag tag{"",
                     "spectrum",
                     {{"index", std::to_string(records_.size())},
                      {"id", keeps_id ? spectrum.id : numbered},
                      {"defaultArrayLength", std::to_string(spectrum.mz.size())}}};
    std::string markup = "\n" + summary_markup(spectrum);
    if (!keeps_id && !spectrum.id.empty()) markup += param(terms::spectrum_title, "spectrum title", spectrum.id);
    for (const auto& [name, value] : spectrum.fields)
      markup += XmlTag{"", "userParam", {{"name", name}, {"value", value}}}.alone();
    markup += scan_markup(spectrum.scan) + "\n<binaryDataArrayList count=\"2\">" +
              array_markup(spectrum.mz, param(terms::mz_array, "m/z array", "", in_mz)) +
              array_markup(spectrum.intensity, param(terms::intensity_array, "intensity array", "", in_counts)) +
              "\n</binaryDataArrayList>\n";
    markup = tag.around(markup) + "\n";
    spool_.append(std::as_bytes(std::span(markup)));
    records_.emplace_back(tag.attribute("id"), markup.size());
    kinds_.insert(kind_of_spectrum(spectrum.scan));
  }

  // An index must have an entry.
  void finish() override {
    const bool is_indexed = !records_.empty();
    MzmlOutput output(file_, is_indexed);
    output.write_bytes(R"(<?xml version="1.0" encoding="utf-8"?>)"
                       "\n");
    if (is_indexed) output.write_bytes(index_opening);
    output.write_bytes(
        fmt::format(header_form, fmt::arg("content", fmt::join(kinds_, "")), fmt::arg("version", WEFT_VERSION),
                    fmt::arg("software", param(terms::custom_software, "custom unreleased software tool", "Weft")),
                    fmt::arg("instrument", param("MS:1000031", "instrument model")),
                    fmt::arg("processing", param(terms::data_processing_action, "data processing action", processing_)),
                    fmt::arg("count", records_.size())));
    std::string markup;
    for (std::uint64_t offset = 0; const auto& [id, size] : records_) {
      markup.resize(size);
      spool_.read(std::exchange(offset, offset + size), std::as_writable_bytes(std::span(markup)));
      output.enter_in_index({"", "spectrum", {{"id", id}}});
      output.write_bytes(markup);
    }
    output.finish({.bytes = "    </spectrumList>\n  </run>\n</mzML>"});
  }

 private:
  AtomicFile& file_;
  std::string processing_;
  Spool spool_{spool_memory};
  std::vector<std::pair<std::string, std::size_t>> records_;  // Each one's id and bytes.
  std::unordered_set<std::string> ids_;
  std::set<std::string> kinds_;
};

}  // namespace

std::unique_ptr<SpectrumSink> create_mzml(AtomicFile& output, const std::string& processing) {
  return std::make_unique<NewMzml>(output, processing);
}

}  // namespace weft::spectra
