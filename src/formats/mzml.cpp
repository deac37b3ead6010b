#include "formats/mzml.hpp"

#include "formats/input_file.hpp"
#include "formats/mzml_parser.hpp"

namespace weft::formats {

void read_mzml(const std::filesystem::path& input, const std::function<void(const Spectrum&)>& visit) {
  MzmlParser parser(input);
  parser.xml().take(parser.xml().position());
  while (const std::optional<XmlElement> record = parser.next_record()) {
    if (record->tag.name == "spectrum") visit(parser.decode(*record));
    parser.xml().take(parser.xml().position());
  }
  parser.xml().skip_rest();
}

Spectrum read_single_spectrum(const std::filesystem::path& input) {
  std::optional<Spectrum> single;
  read_mzml(input, [&](const Spectrum& spectrum) {
    if (single) {
      refuse_file(input,
                  "the file holds several spectra, which do not make one array; run a signal program on it and "
                  "write .mzML, or extract one spectrum");
    }
    single = spectrum;
  });
  if (!single) refuse_file(input, "the file holds no spectra");
  if (single->intensity.size() == 0) refuse_file(input, "the file's only spectrum has no intensities");
  return *single;
}

}  // namespace weft::formats
