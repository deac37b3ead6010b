// Each block counts its true elements. A prefix sum of the counts then tells each where to write its positions.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/vectorised.hpp"

namespace weft::cpu {
namespace {

constexpr std::int64_t block_length = 2048;
constexpr int word_bits = 64;
constexpr double work_per_element = 8;

WEFT_VECTORISED int count_true(const std::uint8_t* mask, std::int64_t length) {
  int count = 0;
  for (std::int64_t k = 0; k < length; ++k) count += static_cast<int>(mask[k] != 0);
  return count;
}

// A bit for each of up to 64 bytes. A multiplication gathers eight at a time.
std::uint64_t as_bits(const std::uint8_t* mask, std::int64_t length) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  constexpr std::uint64_t gatherer = 0x0002040810204081;
  static_assert(std::endian::native == std::endian::little);
  std::array<std::uint64_t, word_bits / 8> words{};
  length >= word_bits ? std::memcpy(words.data(), mask, word_bits) : std::memcpy(words.data(), mask, length);
  std::uint64_t bits = 0;
  for (std::size_t k = 0; k < words.size(); ++k)
    bits |= ((((words[k] & low_bits) + low_bits) | words[k]) & ~low_bits) * gatherer >> 56 << 8 * k;
  return bits;
}

}  // namespace

void launch(const ir::Compact& compact, const WholeArrays& on) {
  const auto* const mask = on.elements<const std::uint8_t>(compact.mask);
  const std::int64_t length = on.count(compact.mask);
  const std::int64_t room = on.count(on.compiled.kernel.results[0]);
  const std::int64_t blocks = ceil_divide(length, block_length);
  const double work = work_per_element * static_cast<double>(length);
  const auto end_of = [&](std::int64_t block) { return std::min((block + 1) * block_length, length); };

  std::vector<std::int64_t> starts(blocks + 1);
  on.workers.for_each(blocks, work, [&](std::int64_t block) {
    starts[block + 1] = count_true(mask + block * block_length, end_of(block) - block * block_length);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  on.workers.for_each(blocks, work, [&](std::int64_t block) {
    const std::int64_t wanted = std::min(starts[block + 1], room) - starts[block];
    if (wanted <= 0) return;
    std::int64_t* found = on.result<std::int64_t>() + starts[block];
    const std::int64_t* const end = found + wanted;
    for (std::int64_t first = block * block_length; found != end; first += word_bits) {
      for (std::uint64_t bits = as_bits(mask + first, length - first); bits != 0 && found != end; bits &= bits - 1)
        *found++ = first + std::countr_zero(bits);
    }
  });
}

}  // namespace weft::cpu
