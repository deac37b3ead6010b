#include "frontends/array/philox.hpp"

#include "weft/elementwise.hpp"

namespace weft::lazy {

Words philox(Words counter, const std::array<Array, 2>& key) {
  constexpr int rounds = 10;
  constexpr std::array<std::uint32_t, 2> multipliers{0xD2511F53, 0xCD9E8D57};
  constexpr std::array<std::uint32_t, 2> key_steps{0x9E3779B9, 0xBB67AE85};
  const auto high_half = [](const Array& word, std::uint32_t multiplier) {
    return cast(cast(word, DType::uint64) * multiplier >> 32, DType::uint32);
  };
  for (std::uint32_t round = 0; round < rounds; ++round) {
    counter = {high_half(counter[2], multipliers[1]) ^ counter[1] ^ (key[0] + round * key_steps[0]),
               counter[2] * multipliers[1],
               high_half(counter[0], multipliers[0]) ^ counter[3] ^ (key[1] + round * key_steps[1]),
               counter[0] * multipliers[0]};
  }
  return counter;
}

}  // namespace weft::lazy
