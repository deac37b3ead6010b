#include "spectra/mzml/ibd.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/temporary_file.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"

namespace weft::spectra {
namespace {

constexpr std::size_t uuid_bytes = 16;

std::filesystem::path binary_beside(const std::filesystem::path& imzml) {
  for (const char* extension : {".ibd", ".IBD"}) {
    std::error_code unreadable;
    if (std::filesystem::path path = imzml; exists(path.replace_extension(extension), unreadable)) return path;
  }
  formats::refuse_file(imzml, "its arrays are in {}.ibd, which is not beside it", imzml.stem().string());
}

}  // namespace

BinaryFile::BinaryFile(const std::filesystem::path& imzml, std::string_view uuid)
    : path_(binary_beside(imzml)),
      size_(formats::expect_regular_file(path_)),
      file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) formats::refuse_file(path_, "{}", describe_errno(errno));
  std::string wanted = formats::lower_case(uuid);
  std::erase_if(wanted, [](char letter) { return std::string_view("{-} ").find(letter) != std::string_view::npos; });
  std::vector<unsigned char> own = read(0, uuid_bytes, imzml.string() + ": the UUID");
  const auto matches = [&] { return wanted == fmt::format("{:02x}", fmt::join(own, "")); };
  if (wanted.empty() || matches()) return;
  // Windows keeps the first three fields of one in the other byte order.
  for (const auto& [begin, end] : {std::pair(0, 4), {4, 6}, {6, 8}})
    std::reverse(own.begin() + begin, own.begin() + end);
  if (!matches())
    formats::refuse_file(imzml, "{} belongs to another imzML file: their UUIDs differ", path_.filename().string());
}

std::vector<unsigned char> BinaryFile::read(std::uint64_t offset, std::uint64_t size, std::string_view subject) const {
  if (offset + size > size_)
    refuse("{} ends at byte {}, but {} has only {}", subject, offset + size, path_.filename().string(), size_);
  std::vector<unsigned char> bytes(size);
  if (read_at(file_.get(), offset, std::as_writable_bytes(std::span(bytes))) != std::ssize(bytes))
    formats::refuse_file(path_, "it cannot be read at byte {}", offset);
  return bytes;
}

}  // namespace weft::spectra
