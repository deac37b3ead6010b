// What changes when an mzML file gets new arrays. Each change is an Edit of the input's bytes, so whatever Weft
// does not understand is kept as it was.
#include <algorithm>
#include <initializer_list>
#include <map>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "spectra/mzml/chromatograms.hpp"
#include "spectra/mzml/mzml.hpp"
#include "spectra/mzml/output.hpp"
#include "spectra/mzml/terms.hpp"

namespace weft::spectra {
namespace {

/// New attributes for the cvParam elements that have an accession.
using Revisions = std::map<std::string_view, XmlAttributes>;

bool uses_id(const XmlElement& element, std::string_view id) {
  return element.tag.attribute("id") == id ||
         std::ranges::any_of(element.children, [&](const XmlElement& child) { return uses_id(child, id); });
}

std::string unused_id(const XmlElement& header, std::string_view stem) {
  std::string id(stem);
  for (int number = 2; uses_id(header, id); ++number) id = fmt::format("{}_{}", stem, number);
  return id;
}

// What the file calls the PSI-MS vocabulary.
std::string vocabulary_id(const XmlElement& header) {
  if (const XmlElement* list = header.child("cvList")) {
    for (const XmlElement& vocabulary : list->children) {
      if (vocabulary.tag.attribute("URI").ends_with("psi-ms.obo")) return std::string(vocabulary.tag.attribute("id"));
    }
  }
  return "MS";
}

// The header's record of this run of Weft: a software entry, and a data-processing entry that refers to it.
class Provenance {
 public:
  explicit Provenance(const XmlElement& header)
      : header_(header),
        version_1_0_(header.tag.attribute("version").starts_with("1.0")),
        software_id_(unused_id(header, "weft")),
        processing_id_(unused_id(header, "weft_processing")) {}

  const std::string& processing_id() const { return processing_id_; }

  Edits edits(const std::string& description) const {
    Edits edits;
    append("softwareList", software(), {"scanSettingsList", "instrumentConfigurationList", "dataProcessingList", "run"},
           edits);
    append("dataProcessingList", processing(description), {"run"}, edits);
    return edits;
  }

 private:
  XmlTag tag(std::string name, XmlAttributes attributes) const {
    return {.prefix = header_.tag.prefix, .name = std::move(name), .attributes = std::move(attributes)};
  }

  XmlTag term(std::string element, std::string_view accession, std::string name) const {
    return tag(std::move(element),
               {{"cvRef", vocabulary_id(header_)}, {"accession", std::string(accession)}, {"name", std::move(name)}});
  }

  std::string software() const {
    XmlTag entry = tag("software", {{"id", software_id_}});
    XmlTag kind =
        term(version_1_0_ ? "softwareParam" : "cvParam", terms::custom_software, "custom unreleased software tool");
    (version_1_0_ ? kind : entry).set("version", WEFT_VERSION);
    if (!version_1_0_) kind.set("value", "Weft");
    return entry.around(kind.alone());
  }

  std::string processing(const std::string& description) const {
    XmlTag entry = tag("dataProcessing", {{"id", processing_id_}});
    XmlTag method = tag("processingMethod", {{"order", "0"}});
    (version_1_0_ ? entry : method).set("softwareRef", software_id_);
    XmlTag action = term("cvParam", terms::data_processing_action, "data processing action");
    action.set("value", description);
    return entry.around(method.around(action.alone()));
  }

  // Adds an entry to a list. A missing list is made before the first of `successors`, as the schema orders them.
  void append(const std::string& list_name, const std::string& entry,
              std::initializer_list<std::string_view> successors, Edits& edits) const {
    const XmlElement* list = header_.child(list_name);
    if (list == nullptr) {
      const auto next = std::ranges::find_first_of(header_.children, successors, {},
                                                   [](const XmlElement& each) -> auto& { return each.tag.name; });
      const formats::ByteRange place{.begin = next->start_tag.begin, .end = next->start_tag.begin};
      edits.push_back({place, tag(list_name, {{"count", "1"}}).around(entry) + "\n"});
      return;
    }
    XmlTag counted = list->tag;
    counted.set("count", std::to_string(list->children.size() + 1));
    edits.push_back({list->start_tag, counted.open()});
    // The list's text is the line break and the indent before its end tag.
    const std::string_view indent =
        list->text.find_first_not_of(" \t\n") == std::string::npos ? list->text.c_str() : "";
    edits.push_back({list->end_tag, fmt::format("  {}{}{}", entry, indent, counted.close())});
  }

  const XmlElement& header_;
  bool version_1_0_;
  std::string software_id_;
  std::string processing_id_;
};

std::optional<XmlTag> revised(const XmlElement& param, const Revisions& revisions) {
  const auto revision = revisions.find(param.tag.attribute("accession"));
  if (revision == revisions.end()) return std::nullopt;
  XmlTag tag = param.tag;
  for (const auto& [key, value] : revision->second) tag.set(key, value);
  return tag;
}

// Replaces the holder's parameters and group references by a full list of parameters.
void spell_out_params(const XmlElement& holder, const std::vector<XmlTag>& params, Edits& edits) {
  std::string markup;
  for (const std::string_view kind : {"cvParam", "userParam"}) {  // The schema's order.
    for (const XmlTag& param : params) {
      if (param.name == kind) markup += param.alone();
    }
  }
  for (const XmlElement& child : holder.children) {
    if (is_param(child) || child.tag.name == "referenceableParamGroupRef") {
      edits.push_back({child.whole(), std::exchange(markup, {})});
    }
  }
}

// `added` are further terms.
void revise_terms(const MzmlParser& parser, const XmlElement& holder, const Revisions& revisions,
                  std::vector<XmlTag> added, Edits& edits) {
  const Params params = parser.params_of(holder);
  if (params.empty() && !added.empty() && holder.child("referenceableParamGroupRef") == nullptr)
    return edits.push_back({{holder.start_tag.end, holder.start_tag.end}, added[0].alone()});
  // A parameter group is shared through the header, so to change one of its terms the group is expanded in place.
  const bool changes_a_group = !added.empty() || std::ranges::any_of(params, [&](const XmlElement* param) {
    return param->start_tag.begin < holder.start_tag.begin && revised(*param, revisions);
  });
  std::vector<XmlTag> all = std::move(added);
  for (const XmlElement* param : params) {
    const std::optional<XmlTag> tag = revised(*param, revisions);
    if (changes_a_group) {
      all.push_back(tag.value_or(param->tag));
    } else if (tag) {
      edits.push_back({param->whole(), tag->alone()});
    }
  }
  if (changes_a_group) spell_out_params(holder, all, edits);
}

XmlTag term_in(const MzmlParser& parser, std::string_view accession, std::string name) {
  return {
      .prefix = parser.header().tag.prefix,
      .name = "cvParam",
      .attributes = {
          {"cvRef", vocabulary_id(parser.header())}, {"accession", std::string(accession)}, {"name", std::move(name)}}};
}

// Integers and MS-Numpress cannot hold every result exactly, so such an array is written as 64-bit floats.
void mark_as_float64(const MzmlParser& parser, const XmlElement& array, bool zlib, Edits& edits) {
  std::vector<XmlTag> params{term_in(parser, terms::float64, "64-bit float"),
                             term_in(parser, zlib ? terms::zlib_compression : terms::no_compression,
                                     zlib ? "zlib compression" : "no compression")};
  for (const XmlElement* param : parser.params_of(array)) {
    if (!states_encoding(*param)) params.push_back(param->tag);
  }
  spell_out_params(array, params, edits);
}

// New values for the terms that sum a spectrum up.
Revisions terms_for(const ScanSummary& summary, const Buffer& mz, const Revision& revision) {
  const auto with_value = [](double value) { return XmlAttributes{{"value", fmt::format("{}", value)}}; };
  Revisions revisions{{terms::total_ion_current, with_value(summary.total)},
                      {terms::base_peak_intensity, with_value(summary.highest)}};
  if (summary.base_peak && mz.size() > 0)
    revisions.emplace(terms::base_peak_mz, with_value(value_at(mz, *summary.base_peak)));
  if (revision.mz && mz.size() > 0) {
    const auto [lowest, highest] = std::ranges::minmax(mz.values<double>());
    revisions.insert({{terms::lowest_mz, with_value(lowest)}, {terms::highest_mz, with_value(highest)}});
  }
  if (revision.has_become_centroid)
    revisions[terms::profile_spectrum] = {{"accession", std::string(terms::centroid_spectrum)},
                                          {"name", "centroid spectrum"}};
  return revisions;
}

// `record` is a spectrum or a chromatogram.
Edits replace_array(const MzmlParser& parser, const XmlElement& record, std::string_view kind, const Buffer& values,
                    const std::string& processing_id) {
  const XmlElement& array = *parser.find_array(record, kind);
  const XmlElement& binary = *array.child("binary");
  const ArrayEncoding encoding = parser.encoding_of(array);
  const bool zlib = encoding.zlib || encoding.numpress;
  const std::string text = encode_array(values, zlib);
  XmlTag array_tag = array.tag;
  array_tag.set("encodedLength", std::to_string(text.size()));
  array_tag.set("dataProcessingRef", processing_id);
  if (!array.tag.attribute("arrayLength").empty()) array_tag.set("arrayLength", std::to_string(values.size()));

  Edits edits;
  edits.push_back({array.start_tag, array_tag.open()});
  edits.push_back({binary.whole(), binary.tag.around(text)});
  if (encoding.numpress || encoding.type != values.dtype()) mark_as_float64(parser, array, zlib, edits);
  return edits;
}

// Further arrays of the old length go with the old points. Gives whether there were any.
bool set_length(const MzmlParser& parser, const XmlElement& spectrum, std::int64_t length, Edits& edits) {
  XmlTag tag = spectrum.tag;
  tag.set("defaultArrayLength", std::to_string(length));
  edits.push_back({spectrum.start_tag, tag.open()});
  const XmlElement& list = *spectrum.child("binaryDataArrayList");
  std::size_t kept = list.children.size();
  for (const XmlElement& array : list.children) {
    const std::string_view own = array.tag.attribute("arrayLength");
    if ((!own.empty() && own != spectrum.tag.attribute("defaultArrayLength")) ||
        parser.find_term(array, terms::mz_array) != nullptr ||
        parser.find_term(array, terms::intensity_array) != nullptr)
      continue;
    edits.push_back({array.whole(), ""});
    --kept;
  }
  tag = list.tag;
  tag.set("count", std::to_string(kept));
  edits.push_back({list.start_tag, tag.open()});
  return kept < list.children.size();
}

struct Rewritten {
  Edits edits{};
  std::optional<ScanSummary> summary{};  // Set only for mass spectra.
  bool has_lost_arrays = false;
};

Rewritten rewrite_spectrum(const MzmlParser& parser, const Record& record, const SpectrumRewriter& rewrite,
                           const std::string& processing_id) {
  const Spectrum spectrum = parser.decode(record);
  const XmlElement& element = record.element;
  const std::optional<Revision> given = rewrite(spectrum);
  const Buffer& intensity = given ? given->intensity : spectrum.intensity;
  const Buffer& mz = given && given->mz ? *given->mz : spectrum.mz;
  if (intensity.dtype() != spectrum.intensity.dtype() ||
      intensity.size() != (given && given->mz ? mz : spectrum.intensity).size()) {
    bug("the intensities of spectrum '{}' are {} {}, but were rewritten as {} {}", spectrum.id,
        name_of(spectrum.intensity.dtype()), format_extents(spectrum.intensity.extents()), name_of(intensity.dtype()),
        format_extents(intensity.extents()));
  }
  ScanSummary summary = summarise(spectrum.scan, intensity);
  summary.is_changed = given && spectrum.intensity.size() > 0;
  Rewritten rewritten{.summary = spectrum.axis != SpectrumAxis::other ? std::optional(summary) : std::nullopt};
  if (!summary.is_changed) return rewritten;

  Edits& edits = rewritten.edits = replace_array(parser, element, terms::intensity_array, intensity, processing_id);
  if (given->mz) edits.splice(edits.end(), replace_array(parser, element, terms::mz_array, mz, processing_id));
  if (mz.size() != spectrum.mz.size() || given->has_become_centroid)
    rewritten.has_lost_arrays = set_length(parser, element, mz.size(), edits);
  const std::vector<const XmlElement*> holders = term_holders(element);
  const auto says_profile = [&](const XmlElement* holder) {
    return parser.find_term(*holder, terms::profile_spectrum) != nullptr;
  };
  std::vector<XmlTag> added;
  if (given->has_become_centroid && std::ranges::none_of(holders, says_profile))
    added = {term_in(parser, terms::centroid_spectrum, "centroid spectrum")};
  for (const XmlElement* holder : holders)
    revise_terms(parser, *holder, terms_for(summary, mz, *given), std::exchange(added, {}), edits);
  return rewritten;
}

}  // namespace

std::int64_t rewrite_mzml(const std::filesystem::path& input, AtomicFile& output, const std::string& processing,
                          const SpectrumRewriter& rewrite, int threads) {
  MzmlParser parser(input);
  const Provenance provenance(parser.header());
  const std::string& id = provenance.processing_id();
  MzmlOutput copy(parser, output, provenance.edits(processing));
  std::vector<ScanSummary> scans;
  std::int64_t with_lost_arrays = 0;
  // The continuations run in the file's order, in which the chromatograms come after all spectra.
  process_records(parser, threads, [&](const Record& record) -> Continuation {
    if (!record.is_spectrum()) {
      return [&] {
        const std::optional<Buffer> revised = revised_chromatogram(parser, record.element, scans);
        copy.write_record(
            record, revised ? replace_array(parser, record.element, terms::intensity_array, *revised, id) : Edits());
      };
    }
    return [&, rewritten = rewrite_spectrum(parser, record, rewrite, id)]() mutable {
      if (rewritten.summary) scans.push_back(*rewritten.summary);
      with_lost_arrays += rewritten.has_lost_arrays ? 1 : 0;
      copy.write_record(record, std::move(rewritten.edits));
    };
  });
  copy.finish(parser.finish());
  return with_lost_arrays;
}

}  // namespace weft::spectra
