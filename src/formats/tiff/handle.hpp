// An open TIFF file, which keeps libtiff's errors instead of printing them.
#pragma once

#include <tiffio.h>

#include <filesystem>
#include <memory>
#include <string>

namespace weft::formats {

class TiffHandle {
 public:
  /// `mode` is TIFFOpen's. The handle is null if the file cannot be opened.
  TiffHandle(const std::filesystem::path& path, const char* mode);
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  TIFF* get() const { return tiff_.get(); }
  /// The first error since the last call, or nothing.
  std::string take_error();

  /// A tag of the current page, or the standard's default, or 0.
  template <class T>
  T tag(std::uint32_t number) const {
    T value{};
    TIFFGetFieldDefaulted(get(), number, &value);
    return value;
  }

 private:
  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace weft::formats
