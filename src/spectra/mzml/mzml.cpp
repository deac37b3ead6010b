#include "spectra/mzml/mzml.hpp"

#include "spectra/mzml/parser.hpp"

namespace weft::spectra {
namespace {

class MzmlSource final : public SpectrumSource {
 public:
  explicit MzmlSource(const std::filesystem::path& input) : parser_(input) {}

  std::optional<Spectrum> next() override {
    while (const std::optional<Record> record = parser_.next_record()) {
      if (record->is_spectrum()) return parser_.decode(*record);
    }
    parser_.finish();
    return std::nullopt;
  }

 private:
  MzmlParser parser_;
};

}  // namespace

std::unique_ptr<SpectrumSource> open_mzml(const std::filesystem::path& input) {
  return std::make_unique<MzmlSource>(input);
}

void map_mzml(const std::filesystem::path& input, int threads,
              const std::function<Continuation(const Spectrum&)>& work) {
  MzmlParser parser(input);
  process_records(parser, threads, [&](const Record& record) {
    return record.is_spectrum() ? work(parser.decode(record)) : Continuation();
  });
  parser.finish();
}

}  // namespace weft::spectra
