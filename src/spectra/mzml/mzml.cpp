#include "spectra/mzml/mzml.hpp"

#include "formats/input_file.hpp"
#include "spectra/mzml/pipeline.hpp"

namespace weft::spectra {

SpectrumReader::SpectrumReader(const std::filesystem::path& input) : parser_(std::make_unique<MzmlParser>(input)) {}

SpectrumReader::~SpectrumReader() = default;

std::optional<Spectrum> SpectrumReader::next() {
  std::unique_ptr<MzmlParser> parser = std::move(parser_);
  if (!parser) return std::nullopt;
  while (const std::optional<Record> record = parser->next_record()) {
    if (!record->is_spectrum()) continue;
    Spectrum spectrum = parser->decode(*record);
    parser_ = std::move(parser);
    return spectrum;
  }
  parser->finish();
  return std::nullopt;
}

void read_mzml(const std::filesystem::path& input, const std::function<void(const Spectrum&)>& visit) {
  SpectrumReader reader(input);
  while (const std::optional<Spectrum> spectrum = reader.next()) visit(*spectrum);
}

void map_spectra(const std::filesystem::path& input, int threads, const std::function<Buffer(const Spectrum&)>& work,
                 const std::function<void(Buffer)>& deliver) {
  MzmlParser parser(input);
  process_records(parser, threads, [&](const Record& record) -> Continuation {
    if (!record.is_spectrum()) return {};
    return [&deliver, result = work(parser.decode(record))] { deliver(result); };
  });
  parser.finish();
}

Spectrum read_single_spectrum(const std::filesystem::path& input) {
  std::optional<Spectrum> single;
  read_mzml(input, [&](const Spectrum& spectrum) {
    if (single) {
      formats::refuse_file(
          input,
          "the file holds several spectra, which do not make one array; run a signal program on it and "
          "write .mzML, or extract one spectrum");
    }
    single = spectrum;
  });
  if (!single) formats::refuse_file(input, "the file holds no spectra");
  if (single->intensity.size() == 0) formats::refuse_file(input, "the file's only spectrum has no intensities");
  return *single;
}

}  // namespace weft::spectra
