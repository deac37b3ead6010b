#include "formats/tiff/handle.hpp"

#include <array>
#include <cstdio>
#include <string_view>
#include <utility>

#include "formats/limits.hpp"

namespace weft::formats {
namespace {

constexpr int is_handled = 1;

int keep_tiff_error(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (auto& error = *static_cast<std::string*>(kept); error.empty()) error = text.data();
  return is_handled;
}

// Most warnings are of unknown tags. But libjpeg only warns of broken data, and makes up the pixels.
int keep_tiff_warning(TIFF* tiff, void* kept, const char* module, const char* format, va_list arguments) {
  const bool is_damage = module != nullptr && std::string_view(module) == "JPEGLib";
  return is_damage ? keep_tiff_error(tiff, kept, module, format, arguments) : is_handled;
}

}  // namespace

TiffHandle::TiffHandle(const std::filesystem::path& path, const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_tiff_error, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_tiff_warning, &error_);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 2 * max_block_bytes);
  tiff_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
}

std::string TiffHandle::take_error() { return std::exchange(error_, {}); }

}  // namespace weft::formats
