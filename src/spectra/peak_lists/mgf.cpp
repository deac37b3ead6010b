// Mascot's generic format: each spectrum stands between BEGIN IONS and END IONS, as NAME=VALUE lines and then peaks.
#include <fmt/format.h>

#include <algorithm>

#include "formats/text_file.hpp"
#include "spectra/peak_lists/peak_lists.hpp"
#include "spectra/peak_lists/text.hpp"

namespace weft::spectra {
namespace {

bool is_keyword(std::string_view line, std::string_view keyword) {
  return line.size() == keyword.size() && formats::lower_case(line) == keyword;
}

class MgfSource final : public PeakListSource {
 public:
  explicit MgfSource(const std::filesystem::path& input) : PeakListSource(input, "MGF") {}

  std::optional<Spectrum> next() override {
    while (const std::optional<std::string_view> line = next_line()) {
      if (line->empty()) continue;
      if (is_keyword(*line, "begin ions")) {
        if (is_in_spectrum()) refuse_here("BEGIN IONS comes before END IONS");
        begin_spectrum();
        has_charge_ = false;
      } else if (!is_in_spectrum()) {
        read_setting(*line);
      } else if (is_keyword(*line, "end ions")) {
        if (!has_charge_ && !spectrum().scan.precursor_charge) add_field("CHARGE", common_charge_);
        return end_spectrum();
      } else {
        read_entry(*line);
      }
    }
    if (is_in_spectrum()) refuse_here("the file ends before END IONS; it may have been cut short");
    return std::nullopt;
  }

 private:
  // Of the settings for a whole search, only the charge is about the spectra.
  void read_setting(std::string_view line) {
    const std::size_t equals = line.find('=');
    if (equals == line.npos)
      refuse_here(fmt::format("'{}' stands outside BEGIN IONS and END IONS", formats::excerpt(line)));
    if (is_keyword(without_blanks(line.substr(0, equals)), "charge")) common_charge_ = line.substr(equals + 1);
  }

  // A peak may have a charge or a note after it, and may lack its intensity.
  void read_entry(std::string_view line) {
    if (const std::size_t equals = line.find('='); equals != line.npos && !formats::is_digit(line[0])) {
      has_charge_ = has_charge_ || is_keyword(without_blanks(line.substr(0, equals)), "charge");
      return add_field(line.substr(0, equals), line.substr(equals + 1));
    }
    const std::string_view separators = line.find('.') != line.npos ? " \t," : " \t";
    const std::string_view mz = take_word(line, separators);
    const std::string_view intensity = take_word(line, separators);
    add_peak(mz, intensity.empty() ? "1" : intensity);
  }

  std::string_view common_charge_;
  bool has_charge_ = false;
};

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

class MgfSink final : public SpectrumSink {
 public:
  explicit MgfSink(AtomicFile& file) : file_(file) {}

  void write(const Spectrum& spectrum) override {
    const Scan& scan = spectrum.scan;
    fmt::memory_buffer text;
    const auto put = [&]<class... Values>(fmt::format_string<const Values&...> form, const Values&... values) {
      fmt::format_to(fmt::appender(text), form, values...);
    };
    put("BEGIN IONS\n");
    if (!spectrum.id.empty()) put("TITLE={}\n", on_one_line(spectrum.id));
    if (scan.precursor_mz) put("PEPMASS={}\n", *scan.precursor_mz);
    if (scan.precursor_charge)
      put("CHARGE={}{}\n", *scan.precursor_charge, !scan.polarity ? "" : scan.polarity > 0 ? "+" : "-");
    if (scan.polarity && !scan.precursor_charge) put("IONMODE={}\n", scan.polarity > 0 ? "positive" : "negative");
    if (scan.retention_time) put("RTINSECONDS={}\n", *scan.retention_time);
    if (scan.ms_level && (scan.ms_level != 2 || !scan.precursor_mz)) put("MSLEVEL={}\n", *scan.ms_level);
    for (const auto& [name, value] : spectrum.fields) put("{}={}\n", field_name(name), on_one_line(value));
    // A float32 is written with all its digits, since it is read back as a float64.
    for (std::int64_t k = 0; k < spectrum.mz.size(); ++k)
      put("{} {}\n", value_at(spectrum.mz, k), value_at(spectrum.intensity, k));
    put("END IONS\n\n");
    file_.write(std::string_view(text.data(), text.size()));
  }

 private:
  // It must not pass for a peak or a comment.
  static std::string field_name(const std::string& given) {
    std::string name = on_one_line(given);
    std::ranges::replace(name, '=', '_');
    return name.empty() || name.find_first_of("0123456789#;!/ ") == 0 ? "_" + name : name;
  }

  AtomicFile& file_;
};

}  // namespace

std::unique_ptr<SpectrumSource> open_mgf(const std::filesystem::path& input) {
  return std::make_unique<MgfSource>(input);
}
std::unique_ptr<SpectrumSink> create_mgf(AtomicFile& output) { return std::make_unique<MgfSink>(output); }

}  // namespace weft::spectra
