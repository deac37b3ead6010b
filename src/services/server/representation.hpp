// Replies that can be cached and resumed: each has an ETag, and answers If-None-Match, Range and If-Range (RFC 9110).
#pragma once

#include <filesystem>

#include "services/server/call.hpp"

namespace weft::server {

void reply_with_text(Call& call, const std::string& text, const std::string& type);
/// A file here never changes in place, so its tag is made of its path, size and time.
void reply_with_file(Call& call, const std::filesystem::path& path, const std::string& type);
void reply_with_attachment(Call& call, const std::filesystem::path& path, const std::string& name);

}  // namespace weft::server
