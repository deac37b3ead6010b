// Hashing, for cache keys and for tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "weft/buffer.hpp"

namespace weft {

/// The 128-bit XXH3 of the bytes, as 32 hexadecimal digits. It guards against accidents, not against attackers.
std::string fingerprint(std::string_view bytes);
/// Hashes the array's bytes, but not its type or shape.
std::string fingerprint(const Buffer& array);

/// Folds one more word into a table's hash.
constexpr std::size_t mix_hash(std::size_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

}  // namespace weft
