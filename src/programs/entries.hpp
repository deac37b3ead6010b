// The catalog's entries, and what they share.
#pragma once

#include "base/errors.hpp"
#include "frontends/catalog/entry.hpp"
#include "weft/weft.hpp"

namespace weft::programs {

using namespace catalog;

Entry blur_entry();
Entry centroid_entry();
Entry charge_map_entry();
Entry compress_entry();
Entry copy_entry();
Entry decompress_entry();
Entry denoise_entry();
Entry features_entry();
Entry fft_entry();
Entry match_entry();
Entry nbody_entry();
Entry peaks_entry();
Entry price_entry();
Entry search_entry();

using Inputs = std::span<const Labelled>;
using Outputs = std::vector<Labelled>;

constexpr Numbers positive{.least = 0, .excludes_least = true};
constexpr Numbers seeds{.whole = true, .least = 0, .most = 0x1p53 - 1};

}  // namespace weft::programs
