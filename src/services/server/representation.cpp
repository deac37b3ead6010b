#include "services/server/representation.hpp"

#include <fstream>
#include <regex>
#include <sstream>

#include "base/hash.hpp"
#include "services/client/connection.hpp"
#include "services/server/errors.hpp"

namespace weft::server {
namespace {

struct ByteRange {
  std::uint64_t begin;
  std::uint64_t end;
};

// A server may ignore any Range, and this one does so with several ranges.
std::optional<ByteRange> range_in(const std::string& header, std::uint64_t size) {
  static const std::regex form(R"(bytes=(\d{0,18})-(\d{0,18}))");
  std::smatch found;
  if (!std::regex_match(header, found, form) || found.length(1) + found.length(2) == 0) return std::nullopt;
  const auto number = [&](int which) -> std::uint64_t { return std::stoull(found[which]); };
  if (found.length(1) == 0) return ByteRange{size - std::min(size, number(2)), size};
  if (found.length(2) > 0 && number(2) < number(1)) return std::nullopt;
  return ByteRange{number(1), found.length(2) > 0 ? std::min(number(2) + 1, size) : size};
}

void reply_with(Call& call, std::istream& body, std::uint64_t size, const std::string& identity,
                const std::string& type) {
  const std::string tag = '"' + fingerprint(identity) + '"';
  call.set_header("ETag", tag);
  call.set_header("Accept-Ranges", "bytes");
  call.set_header("Cache-Control", "private, no-cache");
  if (const std::string known = call.header("If-None-Match"); known == "*" || known.find(tag) != std::string::npos)
    return call.reply(304, type, body, size);
  const std::string condition = call.header("If-Range");
  const std::optional<ByteRange> range =
      condition.empty() || condition == tag ? range_in(call.header("Range"), size) : std::nullopt;
  if (!range) return call.reply(200, type, body, size);
  if (range->begin >= range->end) {
    call.set_header("Content-Range", fmt::format("bytes */{}", size));
    reject(416, "the range is outside the {} bytes that there are", size);
  }
  call.set_header("Content-Range", fmt::format("bytes {}-{}/{}", range->begin, range->end - 1, size));
  call.reply(206, type, body.seekg(static_cast<std::streamoff>(range->begin)), range->end - range->begin);
}

}  // namespace

void reply_with_text(Call& call, const std::string& text, const std::string& type) {
  std::istringstream body(text);
  reply_with(call, body, text.size(), text, type);
}

void reply_with_file(Call& call, const std::filesystem::path& path, const std::string& type) {
  std::ifstream file(path, std::ios::binary);
  if (!file) reject(404, "the file is not there");
  const std::uint64_t size = std::filesystem::file_size(path);
  const auto changed = std::filesystem::last_write_time(path).time_since_epoch().count();
  reply_with(call, file, size, fmt::format("{} {} {}", path.string(), size, changed), type);
}

void reply_with_attachment(Call& call, const std::filesystem::path& path, const std::string& name) {
  call.set_header("Content-Disposition", "attachment; filename*=UTF-8''" + client::url_encoded(name));
  reply_with_file(call, path, "application/octet-stream");
}

}  // namespace weft::server
