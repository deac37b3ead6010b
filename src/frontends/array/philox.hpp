// The Philox 4x32-10 generator (Salmon, Moraes, Dror and Shaw, 2011), on uint32 arrays.
#pragma once

#include <array>

#include "weft/array.hpp"

namespace weft::lazy {

using Words = std::array<Array, 4>;

Words philox(Words counter, const std::array<Array, 2>& key);

}  // namespace weft::lazy
