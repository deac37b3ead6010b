#include "formats/hdf5/hdf5.hpp"

#include "base/library.hpp"

namespace weft::formats {
namespace {

const Hdf5Module& hdf5_module() {
  static const auto& module = open_module<Hdf5Module>("Weft's HDF5 module", "WEFT_HDF5", "hdf5.so", "weft_hdf5");
  return module;
}

}  // namespace

OpenArray open_hdf5(const std::filesystem::path& path, const ReadOptions& options) {
  return hdf5_module().open(path, options);
}

std::unique_ptr<RowWriter> create_hdf5(AtomicFile& file, Forecast forecast) {
  return hdf5_module().create(file, forecast);
}

void expect_replaceable_hdf5(const std::filesystem::path& file) {
  if (std::error_code absent; std::filesystem::is_regular_file(file, absent)) hdf5_module().expect_replaceable(file);
}

}  // namespace weft::formats
