#include "base/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace weft {

std::string fingerprint(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string fingerprint(const Buffer& array) {
  return fingerprint(std::string_view(reinterpret_cast<const char*>(array.data()), array.byte_size()));
}

}  // namespace weft
