#include "spectra/peak_lists/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "formats/limits.hpp"
#include "formats/table/cell.hpp"
#include "formats/text_file.hpp"

namespace weft::spectra {
namespace {

constexpr std::string_view blank_letters = " \t\r\f\v";

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain = formats::lower_case(name);
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == ' ' || letter == '/'; });
  return plain;
}

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blank_letters), text.size()));
  return text.substr(0, text.find_last_not_of(blank_letters) + 1);
}

std::optional<double> number_in(std::string_view word) {
  double value = 0;
  if (const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
      error == std::errc() && end == word.end())
    return value;
  return formats::parse_cell(word, word.find('.') == word.npos ? ',' : '.');
}

std::string_view take_word(std::string_view& text, std::string_view separators) {
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(word.size());
  return word;
}

PeakListSource::PeakListSource(const std::filesystem::path& path, std::string_view format)
    : path_(path), text_(formats::read_text_file(path, format, formats::max_peak_list_bytes)), rest_(text_) {}

std::optional<std::string_view> PeakListSource::next_line() {
  while (!rest_.empty()) {
    ++line_;
    std::string_view line = formats::take_line(rest_);
    // Files that have been joined have marks within them.
    if (line.starts_with(formats::byte_order_mark)) line.remove_prefix(formats::byte_order_mark.size());
    line = without_blanks(line);
    if (line.find_first_of("#;!/") != 0) return line;
  }
  return std::nullopt;
}

void PeakListSource::refuse_here(const std::string& message) const {
  if (!is_open_) formats::refuse_line(path_, line_, "{}", message);
  formats::refuse_line(path_, line_, "{} (in spectrum {}{})", message, spectrum_.index,
                       spectrum_.id.empty() ? "" : ", '" + formats::excerpt(spectrum_.id) + "'");
}

void PeakListSource::begin_spectrum() {
  spectrum_ = {.index = count_++,
               .centroid = true,
               .progress = 1 - static_cast<double>(rest_.size()) / static_cast<double>(text_.size())};
  is_open_ = true;
}

// Libraries have words for a value that is unknown, and some give several values or a range.
std::optional<double> PeakListSource::leading_number(std::string_view name, std::string_view value) const {
  if (formats::is_missing(value) || is_among(plain_name(value), {"-1", "unknown", "none"})) return std::nullopt;
  std::string_view word = take_word(value, " \t/;");
  if (word.find('.') != word.npos) word = word.substr(0, word.find(','));
  std::optional<double> number = number_in(word);
  if (!number) number = number_in(word.substr(0, word.find_first_not_of("0123456789.,")));
  if (!number || !std::isfinite(*number))
    refuse_here(fmt::format("{} is '{}', which is not a number", formats::excerpt(name), formats::excerpt(word)));
  return number;
}

// "2+ and 3+" leaves the charge open.
void PeakListSource::set_charge(std::string_view text) {
  std::string_view rest = text;
  const std::string_view digits = take_word(rest, "+- \t");
  const double charge = number_in(digits).value_or(0);
  const bool is_one = take_word(rest, "+- \t").empty() && charge >= 1 && charge < 1e6;
  spectrum_.scan.precursor_charge = is_one ? std::optional(static_cast<int>(charge)) : std::nullopt;
  if (text.find_first_of("+-") != text.npos && charge >= 1 && !spectrum_.scan.polarity)
    spectrum_.scan.polarity = text.find('-') != text.npos ? -1 : 1;
}

void PeakListSource::add_field(std::string_view name, std::string_view value) {
  const std::string key = plain_name(name = without_blanks(name));
  const std::string word = formats::lower_case(value = without_blanks(value));
  Scan& scan = spectrum_.scan;
  if (is_among(key, {"title", "name"}) && (key == "title" || spectrum_.id.empty())) {
    if (!spectrum_.id.empty()) spectrum_.fields.emplace_back("NAME", spectrum_.id);
    spectrum_.id = value;
  } else if (is_among(key, {"pepmass", "precursormz", "precursormass"})) {
    scan.precursor_mz = leading_number(name, value);
    if (scan.precursor_mz == 0) scan.precursor_mz.reset();
    for (int k = 0; k < 2; ++k) take_word(value, blank_letters);
    if (key == "pepmass" && !without_blanks(value).empty()) set_charge(value);
  } else if (is_among(key, {"charge", "precursorcharge"})) {
    set_charge(value);
  } else if (is_among(key, {"rtinseconds", "rtinminutes", "retentiontime", "rt"})) {
    const bool is_in_seconds = key == "rtinseconds" || word.ends_with(" s") || word.find("sec") != word.npos;
    scan.retention_time = leading_number(name, value);
    if (scan.retention_time && !is_in_seconds) *scan.retention_time *= 60;
  } else if (is_among(key, {"ionmode", "ionizationmode", "polarity"}) && word.find_first_of("pn+-") == 0 &&
             !formats::is_missing(value)) {
    scan.polarity = word.find_first_of("p+") == 0 ? 1 : -1;
  } else if (const std::string_view level = std::string_view(word).substr(word.starts_with("ms") ? 2 : 0);
             is_among(key, {"mslevel", "spectrumtype"}) && level.size() == 1 && level[0] > '0' && level[0] <= '9') {
    scan.ms_level = level[0] - '0';
  } else {
    if (spectrum_.fields.size() == formats::max_spectrum_fields)
      refuse_here(fmt::format("it has over {} fields", formats::max_spectrum_fields));
    spectrum_.fields.emplace_back(name, value);
  }
}

void PeakListSource::add_peak(std::string_view mz, std::string_view intensity) {
  const auto value_of = [&](std::string_view word) {
    const std::optional<double> value = number_in(word);
    if (!value) refuse_here(fmt::format("a peak has '{}' where a number belongs", formats::excerpt(word)));
    return *value;
  };
  if (peaks() == formats::max_spectrum_points)
    refuse_here(fmt::format("it has over {} peaks", formats::max_spectrum_points));
  mz_.push_back(value_of(mz));
  intensity_.push_back(value_of(intensity));
}

Spectrum PeakListSource::end_spectrum() {
  spectrum_.mz = Buffer::copy_of(mz_);
  spectrum_.intensity = Buffer::copy_of(intensity_);
  if (!spectrum_.scan.ms_level && spectrum_.scan.precursor_mz) spectrum_.scan.ms_level = 2;
  mz_.clear();
  intensity_.clear();
  is_open_ = false;
  return std::move(spectrum_);
}

}  // namespace weft::spectra
