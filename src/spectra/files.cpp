#include "spectra/files.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "spectra/mzml/mzml.hpp"
#include "spectra/mzxml.hpp"
#include "spectra/peak_lists/peak_lists.hpp"
#include "spectra/signal.hpp"

namespace weft::spectra {
namespace {

namespace fs = std::filesystem;

fs::path without_gz(const fs::path& path) {
  return formats::lower_case(path.extension().string()) == ".gz" ? path.stem() : path;
}
std::string format_of(const fs::path& path) { return formats::lower_case(without_gz(path).extension().string()); }

class ArraySource final : public SpectrumSource {
 public:
  ArraySource(const fs::path& path, formats::ReadOptions options) {
    options.needs_floats = true;
    const formats::Contents contents = formats::read_array(path, options);
    std::ranges::for_each(contents.warnings, print_warning);
    const Buffer& array = contents.array;
    const bool has_axis = array.rank() == 2 && array.extents()[1] == 2;
    if (is_complex(array.dtype()) || (!has_axis && array.rank() != 1)) {
      formats::refuse_file(path, "a spectrum is one column of intensities, or two with m/z first, and not {} {}{}",
                           name_of(array.dtype()), format_extents(array.extents()),
                           formats::is_table(path) ? "; choose them with --columns" : "");
    }
    Signal signal{array.dtype() == DType::float32 && !has_axis ? array : converted(array, DType::float64),
                  path.string(), contents.annotations.columns};
    if (has_axis) split_off_axis(signal, !options.columns.empty());
    const Buffer mz = signal.axis.value_or(Buffer(DType::float64, signal.elements.extents()));
    if (!has_axis) std::iota(mz.mutable_values<double>().begin(), mz.mutable_values<double>().end(), 0);
    only_ = {.id = stem_of(path),
             .axis = is_in_order(mz) ? SpectrumAxis::mass : SpectrumAxis::several_scans,
             .mz = mz,
             .intensity = signal.elements};
  }

  std::optional<Spectrum> next() override { return std::exchange(only_, std::nullopt); }

 private:
  std::optional<Spectrum> only_;
};

}  // namespace

bool is_mzml(const fs::path& path) { return format_of(path) == ".mzml"; }
std::string stem_of(const fs::path& path) { return without_gz(path).stem().string(); }

std::unique_ptr<SpectrumSource> open_spectra(const fs::path& path, const formats::ReadOptions& options) {
  if (!formats::holds_spectra(path)) return std::make_unique<ArraySource>(path, options);
  formats::check_readable(path, options);
  const std::string format = format_of(path);
  return (format == ".mzxml" ? open_mzxml
          : format == ".mgf" ? open_mgf
          : format == ".msp" ? open_msp
                             : open_mzml)(path);
}

void map_spectra(const fs::path& path, int threads, const std::function<Continuation(const Spectrum&)>& work,
                 const formats::ReadOptions& options) {
  constexpr std::size_t bytes_beside_arrays = 1024;
  if (is_mzml(path) || format_of(path) == ".imzml") return map_mzml(path, threads, work);
  const std::unique_ptr<SpectrumSource> source = open_spectra(path, options);
  const auto next = [&]() -> std::optional<Task> {
    const std::optional<Spectrum> spectrum = source->next();
    if (!spectrum) return std::nullopt;
    return Task{[&work, held = *spectrum] { return work(held); }, bytes_beside_arrays + 2 * spectrum->mz.byte_size()};
  };
  process_in_order(next, threads);
}

void read_spectra(const fs::path& path, const std::function<void(const Spectrum&)>& visit,
                  const formats::ReadOptions& options) {
  const std::unique_ptr<SpectrumSource> source = open_spectra(path, options);
  while (const std::optional<Spectrum> spectrum = source->next()) visit(*spectrum);
}

Spectrum read_single_spectrum(const fs::path& path, const formats::ReadOptions& options) {
  const std::unique_ptr<SpectrumSource> source = open_spectra(path, options);
  const std::optional<Spectrum> single = source->next();
  if (!single) formats::refuse_file(path, "the file holds no spectra");
  if (source->next()) {
    formats::refuse_file(path,
                         "the file holds several spectra, which do not make one array; choose one with --spectrum, or "
                         "give the file alone to a signal, or to a point named 'intensity'");
  }
  if (single->intensity.size() == 0) formats::refuse_file(path, "the file's only spectrum has no intensities");
  return *single;
}

Spectrum read_spectrum(const fs::path& path, std::int64_t index) {
  const std::unique_ptr<SpectrumSource> source = open_spectra(path);
  std::int64_t count = 0;
  for (; const std::optional<Spectrum> spectrum = source->next(); ++count) {
    if (count == index) return *spectrum;
  }
  formats::refuse_file(path, "there is no spectrum {}; it has {}, which count from 0", index, count);
}

bool has_several_spectra(const fs::path& path) {
  const std::unique_ptr<SpectrumSource> source = open_spectra(path);
  return source->next() && source->next();
}

formats::Contents read_array(const fs::path& path, const formats::ReadOptions& options) {
  return formats::holds_spectra(path) ? formats::Contents{read_single_spectrum(path, options).intensity}
                                      : formats::read_array(path, options);
}

std::unique_ptr<SpectrumSink> create_spectra(AtomicFile& file, const std::string& processing) {
  if (is_mzml(file.path())) return create_mzml(file, processing);
  if (formats::lower_case(file.path().extension().string()) == ".mgf") return create_mgf(file);
  refuse("cannot write {}: spectra are written as .mzML, .mzML.gz or .mgf", file.path().string());
}

}  // namespace weft::spectra
