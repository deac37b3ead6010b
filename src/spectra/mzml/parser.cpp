#include "spectra/mzml/parser.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/table/cell.hpp"
#include "spectra/mzml/scan.hpp"
#include "spectra/mzml/terms.hpp"

namespace weft::spectra {
namespace {

std::optional<DType> type_named_by(std::string_view accession) {
  if (accession == terms::float32) return DType::float32;
  if (accession == terms::float64) return DType::float64;
  if (accession == terms::int32 || accession == terms::imaging_int32) return DType::int32;
  if (accession == terms::int64 || accession == terms::imaging_int64) return DType::int64;
  return std::nullopt;
}

std::optional<Numpress> numpress_named_by(std::string_view accession) {
  for (const Numpress code : {Numpress::linear, Numpress::positive_integer, Numpress::short_logged_float}) {
    const auto k = static_cast<std::size_t>(code);
    if (accession == terms::numpress.at(k) || accession == terms::numpress_then_zlib.at(k)) return code;
  }
  return std::nullopt;
}

bool is_known_compression(std::string_view accession) {
  return accession == terms::zlib_compression || accession == terms::no_compression || numpress_named_by(accession);
}

// The PSI-MS vocabulary keeps gaining compression schemes, so an unknown one is recognised by its name.
std::optional<std::string> unsupported_compression(const XmlTag& term) {
  const std::string_view accession = term.attribute("accession");
  if (is_known_compression(accession)) return std::nullopt;
  if (term.attribute("name").find("compression") == std::string_view::npos) return std::nullopt;
  return formats::excerpt(term.attribute("name"));
}

// The most text that an element of a record could need for its values: 8 bytes each, in base64, with line breaks.
std::uint64_t text_bytes_of(const XmlTag& record, const XmlTag& element) {
  constexpr std::uint64_t bytes_per_value = 14;
  if (element.name != "binaryDataArray") return 0;
  std::string_view stated = element.attribute("arrayLength");
  if (stated.empty()) stated = record.attribute("defaultArrayLength");
  std::uint64_t length = 0;
  std::from_chars(stated.data(), stated.data() + stated.size(), length);
  return bytes_per_value * (length <= formats::max_spectrum_points ? length : 0);
}

bool is_constant(const Buffer& values) {
  return is_in_order(values) && (values.size() == 0 || value_at(values, 0) == value_at(values, values.size() - 1));
}

// Adds the spectrum to the message of a refusal, unless that names it already.
template <class Action>
auto naming(const XmlElement& record, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    const std::string name = fmt::format("{} '{}'", record.tag.name, formats::excerpt(record.tag.attribute("id")));
    if (std::string_view(error.what()).find(name) != std::string_view::npos) throw;
    refuse("{} (in {})", error.what(), name);
  }
}

}  // namespace

bool is_param(const XmlElement& element) { return element.tag.name == "cvParam" || element.tag.name == "userParam"; }

bool states_encoding(const XmlElement& param) {
  const std::string_view accession = param.tag.attribute("accession");
  return type_named_by(accession) || is_known_compression(accession);
}

std::vector<const XmlElement*> term_holders(const XmlElement& spectrum) {
  if (const XmlElement* description = spectrum.child("spectrumDescription")) return {&spectrum, description};
  return {&spectrum};
}

MzmlParser::MzmlParser(const std::filesystem::path& path) : xml_(path) {
  enter_mzml();
  read_header();
  header_source_ = xml_.take();
  if (const XmlElement* list = header_.child("referenceableParamGroupList")) {
    for (const XmlElement& group : list->children) {
      const std::string_view id = group.tag.attribute("id");
      if (!groups_.emplace(id, &group).second) {
        formats::refuse_line(path, group.line, "the parameter group '{}' is defined twice", formats::excerpt(id));
      }
    }
  }
  if (formats::lower_case(path.extension().string()) != ".imzml") return;
  const XmlElement* const description = header_.child("fileDescription");
  const XmlElement* const content = description != nullptr ? description->child("fileContent") : nullptr;
  const XmlElement* const id = content != nullptr ? find_term(*content, terms::binary_file_id) : nullptr;
  binary_.emplace(path, id != nullptr ? id->tag.attribute("value") : "");
}

void MzmlParser::enter_mzml() {
  std::optional<XmlElement> root = xml_.enter();
  indexed_ = root && root->tag.name == "indexedmzML";
  if (indexed_) root = xml_.enter();
  if (!root) formats::refuse_file(xml_.path(), "the file has no <mzML> element");
  if (root->tag.name != "mzML") {
    formats::refuse_line(xml_.path(), root->line, "not an mzML file: it has <{}> where <mzML> belongs",
                         formats::excerpt(root->tag.name));
  }
  const std::string_view version = root->tag.attribute("version");
  if (!version.empty() && version.substr(0, version.find('.')) != "1") {
    formats::refuse_line(xml_.path(), root->line, "mzML version {} is not supported; convert the file to version 1.1",
                         formats::excerpt(version));
  }
  header_ = std::move(*root);
}

void MzmlParser::read_header() {
  while (std::optional<XmlElement> entered = xml_.enter()) {
    XmlElement& section = header_.children.emplace_back(std::move(*entered));
    if (section.tag.name == "run") {
      depth_ = 2;
      return;
    }
    if (section.tag.name == "spectrumList")
      formats::refuse_line(xml_.path(), section.line, "the spectra are outside the <run>");
    xml_.read_content(section);
  }
  formats::refuse_line(xml_.path(), header_.line, "the <mzML> element has no <run>");
}

std::optional<Record> MzmlParser::next_record() {
  while (depth_ > 0) {
    std::optional<XmlElement> element = xml_.enter();
    if (element && (element->tag.name == "spectrum" || element->tag.name == "chromatogram")) {
      naming(*element, [&] {
        xml_.read_content(*element, [&](const XmlTag& inner) { return text_bytes_of(element->tag, inner); });
      });
      Record record{
          .element = std::move(*element), .source = xml_.take(), .index = spectra_, .progress = xml_.progress()};
      spectra_ += record.is_spectrum() ? 1 : 0;
      return record;
    }
    depth_ += element ? 1 : -1;
  }
  return std::nullopt;
}

formats::SourceBytes MzmlParser::finish() {
  formats::SourceBytes rest = xml_.take();
  xml_.skip_rest();
  return rest;
}

Spectrum MzmlParser::decode(const Record& record) const {
  Spectrum decoded = naming(record.element, [&] { return decode(record.element); });
  decoded.index = record.index;
  decoded.progress = record.progress;
  return decoded;
}

Spectrum MzmlParser::decode(const XmlElement& spectrum) const {
  const auto marks_centroid = [&](const XmlElement* holder) { return find_term(*holder, terms::centroid_spectrum); };
  Spectrum decoded;
  decoded.id = spectrum.tag.attribute("id");
  // Such an id is what a converter makes up for a spectrum that had only a title.
  if (const XmlElement* title = decoded.id.starts_with("index=") ? find_term(spectrum, terms::spectrum_title) : nullptr)
    decoded.id = title->tag.attribute("value");
  decoded.scan = scan_of(*this, spectrum);
  decoded.centroid = std::ranges::any_of(term_holders(spectrum), marks_centroid);
  decoded.mz = decode_values(spectrum, terms::mz_array);
  decoded.intensity = decode_values(spectrum, terms::intensity_array);
  if (decoded.mz.size() > 0 && decoded.intensity.size() > 0 && decoded.mz.size() != decoded.intensity.size()) {
    formats::refuse_line(xml_.path(), spectrum.line, "spectrum '{}' has {} m/z values but {} intensities",
                         formats::excerpt(decoded.id), decoded.mz.size(), decoded.intensity.size());
  }
  if (decoded.intensity.size() > 0) decoded.axis = axis_of(spectrum, decoded.mz);
  return decoded;
}

SpectrumAxis MzmlParser::axis_of(const XmlElement& spectrum, const Buffer& mz) const {
  const auto is_marked = [&](std::string_view kind) { return find_term(spectrum, kind) != nullptr; };
  if (mz.size() == 0 || std::ranges::any_of(terms::light_spectra, is_marked)) return SpectrumAxis::other;
  const auto varies = [&](std::string_view kind) { return !is_constant(decode_values(spectrum, kind)); };
  const XmlElement* const arrays = spectrum.child("binaryDataArrayList");
  const bool is_frame = arrays->children.size() > 2 && std::ranges::any_of(terms::frame_arrays, varies);
  return is_in_order(mz) && !is_frame ? SpectrumAxis::mass : SpectrumAxis::several_scans;
}

Params MzmlParser::params_of(const XmlElement& holder) const {
  Params params;
  for (const XmlElement& child : holder.children) {
    if (is_param(child)) params.push_back(&child);
    if (child.tag.name != "referenceableParamGroupRef") continue;
    const std::string_view id = child.tag.attribute("ref");
    const auto group = groups_.find(id);
    if (group == groups_.end()) {
      formats::refuse_line(xml_.path(), child.line, "the parameter group '{}' is not defined", formats::excerpt(id));
    }
    for (const XmlElement& shared : group->second->children) {
      if (is_param(shared)) params.push_back(&shared);
    }
    if (params.size() > formats::max_xml_held_elements) {
      formats::refuse_line(xml_.path(), holder.line, "the element has more than {} parameters",
                           formats::max_xml_held_elements);
    }
  }
  return params;
}

const XmlElement* MzmlParser::find_array(const XmlElement& spectrum, std::string_view kind) const {
  const XmlElement* found = nullptr;
  for (const XmlElement& child : spectrum.children) {
    if (child.tag.name == "binaryDataArray") {
      formats::refuse_line(xml_.path(), child.line, "the array is outside a <binaryDataArrayList>");
    }
    if (child.tag.name != "binaryDataArrayList") continue;
    for (const XmlElement& array : child.children) {
      if (find_term(array, kind) == nullptr) continue;
      if (found != nullptr)
        formats::refuse_line(xml_.path(), array.line, "the spectrum has a second array of kind {}", kind);
      found = &array;
    }
  }
  return found;
}

ArrayEncoding MzmlParser::encoding_of(const XmlElement& array) const {
  ArrayEncoding encoding;
  std::optional<DType> type;
  bool two_types = false;
  for (const XmlElement* param : params_of(array)) {
    if (param->tag.name != "cvParam") continue;
    if (const auto scheme = unsupported_compression(param->tag)) {
      formats::refuse_line(xml_.path(), array.line, "{} is not supported; convert the file with zlib or no compression",
                           *scheme);
    }
    const std::string_view accession = param->tag.attribute("accession");
    const std::optional<DType> named = type_named_by(accession);
    two_types = two_types || (named && type && named != type);
    if (named) type = named;
    if (const std::optional<Numpress> code = numpress_named_by(accession)) {
      if (encoding.numpress && encoding.numpress != code) {
        formats::refuse_line(xml_.path(), array.line, "the array states two MS-Numpress codes");
      }
      encoding.numpress = code;
    }
    encoding.zlib = encoding.zlib || accession == terms::zlib_compression ||
                    std::ranges::count(terms::numpress_then_zlib, accession) > 0;
  }
  if (encoding.numpress) return encoding;  // Its values are doubles, whatever precision the array states.
  if (two_types) formats::refuse_line(xml_.path(), array.line, "the array states two precisions");
  if (!type)
    formats::refuse_line(xml_.path(), array.line, "the array is not marked as 32-bit or 64-bit floats or integers");
  encoding.type = *type;
  return encoding;
}

const XmlElement* MzmlParser::find_term(const XmlElement& holder, std::string_view accession) const {
  for (const XmlElement* param : params_of(holder)) {
    if (param->tag.attribute("accession") == accession) return param;
  }
  return nullptr;
}

std::optional<double> MzmlParser::number_of(const XmlElement* holder, std::string_view accession) const {
  const XmlElement* const param = holder != nullptr ? find_term(*holder, accession) : nullptr;
  if (param == nullptr) return std::nullopt;
  const std::string_view text = param->tag.attribute("value");
  const std::optional<double> value = formats::parse_cell(text, text.find('.') == text.npos ? ',' : '.');
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::int64_t MzmlParser::length_of(const XmlElement& spectrum, const XmlElement& array) const {
  const bool own = !array.tag.attribute("arrayLength").empty();
  const XmlElement& holder = own ? array : spectrum;
  const std::string_view key = own ? "arrayLength" : "defaultArrayLength";
  const std::string_view text = holder.tag.attribute(key);
  std::int64_t length = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
  if (error != std::errc() || end != text.data() + text.size() || length < 0 || length > formats::max_spectrum_points) {
    formats::refuse_line(xml_.path(), holder.line, "{} is '{}', not a count from 0 to the limit of {}", key,
                         formats::excerpt(text), formats::max_spectrum_points);
  }
  return length;
}

Buffer MzmlParser::decode_values(const XmlElement& spectrum, std::string_view kind) const {
  const XmlElement* array = find_array(spectrum, kind);
  if (array == nullptr) return {};
  const XmlElement* binary = array->child("binary");
  const std::string_view name = kind == terms::mz_array          ? "m/z"
                                : kind == terms::intensity_array ? "intensity"
                                : kind == terms::time_array      ? "time"
                                                                 : kind;
  const std::string subject = fmt::format("{}, line {}: the {} array of {} '{}'", xml_.path().string(), array->line,
                                          name, spectrum.tag.name, formats::excerpt(spectrum.tag.attribute("id")));
  if (find_term(*array, terms::external_offset) != nullptr) return decode_external(*array, subject);
  const ArrayEncoding encoding = encoding_of(*array);
  return decode_array(binary == nullptr ? std::string_view() : binary->text, encoding, length_of(spectrum, *array),
                      subject);
}

Buffer MzmlParser::decode_external(const XmlElement& array, const std::string& subject) const {
  if (!binary_) refuse("{} is in another file, as in imzML; name this one *.imzML", subject);
  const auto count = [&](std::string_view accession, std::string_view name, double limit) {
    const double value = number_of(&array, accession).value_or(-1);
    if (value < 0 || value > limit || value != std::floor(value))
      refuse("{} has no {} from 0 to the limit of {}", subject, name, limit);
    return static_cast<std::int64_t>(value);
  };
  const ArrayEncoding encoding = encoding_of(array);
  const std::int64_t length = count(terms::external_length, "external array length", formats::max_spectrum_points);
  const std::int64_t bytes =
      encoding.zlib || encoding.numpress
          ? count(terms::external_bytes, "external encoded length", 16 * formats::max_spectrum_points)
          : length * static_cast<std::int64_t>(size_of(encoding.type));
  return decode_bytes(binary_->read(count(terms::external_offset, "external offset", 0x1p53), bytes, subject), encoding,
                      length, subject);
}

void process_records(MzmlParser& parser, int threads, const std::function<Continuation(const Record&)>& work) {
  const auto next = [&]() -> std::optional<Task> {
    std::optional<Record> record = parser.next_record();
    if (!record) return std::nullopt;
    // The arrays of imzML are not among its bytes.
    const std::size_t bytes = record->source.bytes.size() * (parser.has_external_arrays() ? 64 : 1);
    return Task{[&work, held = std::make_shared<Record>(std::move(*record))] { return work(*held); }, bytes};
  };
  process_in_order(next, threads);
}

}  // namespace weft::spectra
