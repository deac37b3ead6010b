// NIST's text format for libraries: NAME: VALUE lines, the last of which counts the peaks, and then those.
#include <cmath>

#include "formats/limits.hpp"
#include "formats/text_file.hpp"
#include "spectra/peak_lists/peak_lists.hpp"
#include "spectra/peak_lists/text.hpp"

namespace weft::spectra {
namespace {

class MspSource final : public PeakListSource {
 public:
  explicit MspSource(const std::filesystem::path& input) : PeakListSource(input, "MSP") {}

  std::optional<Spectrum> next() override {
    while (const std::optional<std::string_view> line = next_line()) {
      if (line->empty()) continue;
      const std::size_t colon = line->find(':');
      if (colon == line->npos || (formats::is_digit(line->front()) && !is_in_spectrum()))
        refuse_here(fmt::format("'{}' is not a field, and no peak is due", formats::excerpt(*line)));
      if (!is_in_spectrum()) begin_spectrum();
      const std::string key = plain_name(line->substr(0, colon));
      if (key == "numpeaks") return read_peaks(without_blanks(line->substr(colon + 1)));
      if (key == "name" && !spectrum().id.empty()) refuse_here("another name comes before 'Num Peaks'");
      add_field(line->substr(0, colon), line->substr(colon + 1));
    }
    if (is_in_spectrum()) refuse_here("the file ends before 'Num Peaks'; it may have been cut short");
    return std::nullopt;
  }

 private:
  Spectrum read_peaks(std::string_view stated) {
    const double count = number_in(stated).value_or(-1);
    if (!(count >= 0 && count <= formats::max_spectrum_points) || count != std::floor(count))
      refuse_here(fmt::format("Num Peaks is '{}', not a count from 0 to the limit of {}", formats::excerpt(stated),
                              formats::max_spectrum_points));
    while (static_cast<double>(peaks()) < count) {
      const std::optional<std::string_view> line = next_line();
      if (line && line->empty() && peaks() == 0) continue;
      if (!line || line->find_first_of("0123456789.({[") != 0) break;
      read_pairs(*line);
    }
    if (static_cast<double>(peaks()) != count)
      refuse_here(fmt::format("Num Peaks is {}, but it has {}", count, peaks()));
    read_peptide_fields();
    return end_spectrum();
  }

  // A line has one peak or several. A note after one is in quotes, or is the rest of a line that has only that peak.
  void read_pairs(std::string_view line) {
    std::string plain;
    for (bool is_quoted = false; const char letter : line) {
      if (letter == '"') is_quoted = !is_quoted;
      plain += is_quoted || letter == '"' ? ' ' : letter;
    }
    // A comma is a decimal mark only between two digits, in a line with no points and more than one word.
    const bool has_decimal_commas =
        plain.find('.') == plain.npos && plain.find_first_of(" \t") != plain.npos && plain.find(", ") == plain.npos;
    const std::string_view separators = has_decimal_commas ? " \t;:(){}[]" : " \t;:(){}[],";
    std::string_view rest = plain;
    for (std::string_view mz = take_word(rest, separators); !mz.empty();) {
      add_peak(mz, take_word(rest, separators));
      mz = take_word(rest, separators);
      if (std::string_view after = rest; !number_in(mz) || !number_in(take_word(after, separators))) return;
    }
  }

  // Libraries of peptides have the precursor in the comment, and its charge after the name.
  void read_peptide_fields() {
    if (spectrum().scan.precursor_mz) return;
    for (const auto& [name, value] : std::vector(spectrum().fields)) {
      const std::size_t parent =
          formats::lower_case(name).starts_with("comment") ? (" " + value).find(" Parent=") : value.npos;
      if (parent == value.npos) continue;
      add_field("PrecursorMZ", std::string_view(value).substr(parent + std::string_view("Parent=").size()));
      const std::string id = spectrum().id;
      if (const std::size_t slash = id.rfind('/'); slash != id.npos && !spectrum().scan.precursor_charge)
        add_field("Charge", id.substr(slash + 1, id.find('_', slash) - slash - 1));
    }
  }
};

}  // namespace

std::unique_ptr<SpectrumSource> open_msp(const std::filesystem::path& input) {
  return std::make_unique<MspSource>(input);
}

}  // namespace weft::spectra
