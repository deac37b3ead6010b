// A scan holds its precursors, its peaks, and then the scans that were made from it.
#include "spectra/mzxml.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/table/cell.hpp"
#include "formats/xml/reader.hpp"
#include "spectra/mzml/array.hpp"

namespace weft::spectra {
namespace {

using formats::XmlElement;

std::optional<double> finite_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const std::optional<double> value =
      formats::parse_cell(text.substr(0, text.find_first_of(" \t\r\n")), text.find('.') == text.npos ? ',' : '.');
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<int> small_count(std::string_view text) {
  const double value = std::abs(finite_number(text).value_or(0));
  return value >= 1 && value < 1e9 ? std::optional(static_cast<int>(value)) : std::nullopt;
}

// A duration such as PT1M30.5S. Some writers give bare seconds.
std::optional<double> seconds_in(std::string_view text) {
  if (text.find('P') == text.npos) return finite_number(text);
  const double sign = text.starts_with('-') ? -1 : 1;
  double seconds = 0;
  for (text.remove_prefix(text.find('P') + 1); !text.empty();) {
    if (text.starts_with('T')) text.remove_prefix(1);
    const std::size_t unit = text.find_first_of("DHMS");
    const std::optional<double> count = unit != text.npos ? finite_number(text.substr(0, unit)) : std::nullopt;
    if (!count) return std::nullopt;
    seconds += *count * (text[unit] == 'D' ? 86400 : text[unit] == 'H' ? 3600 : text[unit] == 'M' ? 60 : 1);
    text.remove_prefix(unit + 1);
  }
  return sign * seconds;
}

// Every `stride`th of the big-endian numbers.
Buffer from_network_order(const Buffer& packed, std::size_t first, std::size_t stride) {
  const std::size_t size = size_of(packed.dtype());
  const Buffer values(packed.dtype(), {packed.size() / static_cast<std::int64_t>(stride)});
  for (std::size_t k = 0; std::cmp_less(k, values.size()); ++k) {
    const std::byte* const from = packed.data() + (first + k * stride) * size;
    std::reverse_copy(from, from + size, values.mutable_data() + k * size);
  }
  return values;
}

class MzxmlSource final : public SpectrumSource {
 public:
  explicit MzxmlSource(const std::filesystem::path& input) : xml_(input) {
    const std::optional<XmlElement> root = xml_.enter();
    if (!root || (root->tag.name != "mzXML" && root->tag.name != "msRun"))
      formats::refuse_file(input, "not an mzXML file: it begins with <{}>",
                           root ? formats::excerpt(root->tag.name) : "");
  }

  std::optional<Spectrum> next() override {
    try {
      return read_on();
    } catch (const InputError& error) {
      if (!open_) throw;
      refuse("{} (in spectrum '{}')", error.what(), formats::excerpt(open_->id));
    }
  }

 private:
  // A scan is complete when it ends, or another begins within it.
  std::optional<Spectrum> read_on() {
    while (depth_ > 0) {
      std::optional<XmlElement> element = xml_.enter();
      const std::string name = element ? element->tag.name : "";
      if (!element || name == "scan" || name == "msRun" || name == "index") {
        depth_ += element ? 1 : -1;
        std::optional<Spectrum> complete = close();
        if (name == "scan") begin(*element);
        if (complete) return complete;
        continue;
      }
      xml_.read_content(*element);
      if (name == "dataProcessing") are_centroid_ = are_centroid_ || is_true(element->tag.attribute("centroided"));
      if (name == "precursorMz" && open_ && !open_->scan.precursor_mz) {
        open_->scan.precursor_mz = finite_number(element->text);
        open_->scan.precursor_charge = small_count(element->tag.attribute("precursorCharge"));
      }
      if (name == "peaks" && open_) read_peaks(*element, *open_);
      if (!open_) xml_.take();
    }
    xml_.skip_rest();
    return std::nullopt;
  }

  static bool is_true(std::string_view word) { return word == "1" || word == "true"; }

  void begin(const XmlElement& scan) {
    const auto attribute = [&](std::string_view key) { return scan.tag.attribute(key); };
    open_ = {.index = count_++, .id = "scan=" + std::string(attribute("num")), .progress = xml_.progress()};
    open_->centroid = attribute("centroided").empty() ? are_centroid_ : is_true(attribute("centroided"));
    open_->scan = {small_count(attribute("msLevel")), seconds_in(attribute("retentionTime"))};
    if (attribute("polarity") == "+" || attribute("polarity") == "-")
      open_->scan.polarity = attribute("polarity") == "+" ? 1 : -1;
    const double points = finite_number(attribute("peaksCount")).value_or(-1);
    line_ = scan.line;
    if (points < 0 || points > formats::max_spectrum_points || points != std::floor(points)) {
      formats::refuse_line(xml_.path(), line_, "peaksCount is '{}', not a count from 0 to the limit of {}",
                           formats::excerpt(attribute("peaksCount")), formats::max_spectrum_points);
    }
    points_ = static_cast<std::int64_t>(points);
    xml_.take();
    xml_.allow_text(text_bytes_per_point * points_);
  }

  std::optional<Spectrum> close() {
    if (!open_) return std::nullopt;
    if (open_->mz.size() != points_ || open_->intensity.size() != points_)
      formats::refuse_line(xml_.path(), line_,
                           "the scan should have {} peaks, but lacks their m/z values or intensities", points_);
    if (!is_in_order(open_->mz) && !open_->centroid) open_->axis = SpectrumAxis::several_scans;
    return std::exchange(open_, std::nullopt);
  }

  // A scan with no peaks often has a pair of zeros all the same.
  void read_peaks(const XmlElement& peaks, Spectrum& spectrum) const {
    const auto stated = [&](std::string_view key, std::initializer_list<std::string_view> known) {
      const std::string_view value = peaks.tag.attribute(key);
      if (!value.empty() && std::ranges::count(known, value) == 0)
        formats::refuse_line(xml_.path(), peaks.line, "the {} '{}' is not supported", key, formats::excerpt(value));
      return value;
    };
    const std::string_view content = peaks.tag.attribute("contentType");
    const bool has_pairs = content.empty() || content == "m/z-int";
    if (points_ == 0 || !(has_pairs || content == "m/z" || content == "intensity")) return;
    stated("byteOrder", {"network"});
    stated("pairOrder", {"m/z-int"});
    const ArrayEncoding encoding{stated("precision", {"32", "64"}) == "64" ? DType::float64 : DType::float32,
                                 stated("compressionType", {"none", "zlib"}) == "zlib"};
    const Buffer packed = decode_array(peaks.text, encoding, has_pairs ? 2 * points_ : points_,
                                       fmt::format("{}, line {}: the peak list", xml_.path().string(), peaks.line));
    if (content != "intensity") spectrum.mz = from_network_order(packed, 0, has_pairs ? 2 : 1);
    if (content != "m/z") spectrum.intensity = from_network_order(packed, has_pairs ? 1 : 0, has_pairs ? 2 : 1);
  }

  static constexpr std::uint64_t text_bytes_per_point = 64;  // A few arrays of 8 bytes each, in base64.

  formats::XmlReader xml_;
  int depth_ = 1;
  bool are_centroid_ = false;
  std::int64_t count_ = 0;
  std::optional<Spectrum> open_;
  std::int64_t points_ = 0;  // These two are of the open scan.
  std::uint64_t line_ = 0;
};

}  // namespace

std::unique_ptr<SpectrumSource> open_mzxml(const std::filesystem::path& input) {
  return std::make_unique<MzxmlSource>(input);
}

}  // namespace weft::spectra
