// What the readers of MGF and MSP share: lines, numbers, and the many names that programs give to one field.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "formats/input_file.hpp"
#include "spectra/spectrum.hpp"

namespace weft::spectra {

/// "Precursor_MZ" and "PRECURSORMZ" are one name.
std::string plain_name(std::string_view name);
std::string_view without_blanks(std::string_view text);
/// Its decimal mark is a point or a comma.
std::optional<double> number_in(std::string_view word);
/// Removes the first word that these letters part, and gives it.
std::string_view take_word(std::string_view& text, std::string_view separators);

class PeakListSource : public SpectrumSource {
 protected:
  PeakListSource(const std::filesystem::path& path, std::string_view format);

  /// The next that is not a comment, without the blanks around it.
  std::optional<std::string_view> next_line();

  void begin_spectrum();
  bool is_in_spectrum() const { return is_open_; }
  /// A later one replaces an earlier.
  void add_field(std::string_view name, std::string_view value);
  void add_peak(std::string_view mz, std::string_view intensity);
  std::int64_t peaks() const { return std::ssize(mz_); }
  Spectrum& spectrum() { return spectrum_; }
  Spectrum end_spectrum();

  /// With the line, and the spectrum if one is open.
  [[noreturn]] void refuse_here(const std::string& message) const;

 private:
  std::optional<double> leading_number(std::string_view name, std::string_view value) const;
  void set_charge(std::string_view text);

  std::filesystem::path path_;
  std::string text_;
  std::string_view rest_;
  std::uint64_t line_ = 0;
  std::int64_t count_ = 0;
  bool is_open_ = false;
  Spectrum spectrum_;
  std::vector<double> mz_;
  std::vector<double> intensity_;
};

}  // namespace weft::spectra
