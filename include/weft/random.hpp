// Random numbers. An element depends only on the seed and its row-major position, never on the device or the threads.
// docs/language.md gives the layout, which will not change.
#pragma once

#include "weft/array.hpp"

namespace weft {

/// Uniform in [0, 1). The seed is one integer, and the type a float.
Array random_uniform(const Shape& shape, const Operand& seed, DType type = DType::float32);

/// Normal, with mean 0 and variance 1. It uses the same bits as `random_uniform`, so give the two different seeds.
Array random_normal(const Shape& shape, const Operand& seed, DType type = DType::float32);

}  // namespace weft
