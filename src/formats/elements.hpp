// From the elements that files store to those in memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "weft/buffer.hpp"

namespace weft::formats {

/// The value of a float16.
float widen_half(std::uint16_t bits);

/// For complex numbers `word_size` is the size of one part, since each part is byte-swapped separately.
void swap_bytes(std::span<std::byte> bytes, std::size_t word_size);

/// The type of integers of that many bytes.
std::optional<DType> integer_type(std::size_t bytes, bool is_signed);

/// Refuses a shape that a file of `stored` bytes cannot be believed to hold, however it is compressed.
void expect_credible_size(const std::filesystem::path& path, DType type, const Extents& extents, std::uint64_t stored);

}  // namespace weft::formats
