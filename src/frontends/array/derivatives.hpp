// The steps of weft/derivatives.hpp, for a front end that calls the function itself.
#pragma once

#include <vector>

#include "weft/array.hpp"

namespace weft::lazy {

/// What to call the function on. Other uses of the same array stay constants.
Array varied(const Array& argument);

/// The arguments come from `varied`. Each seed is broadcast and converted to be like its argument or its value.
std::vector<Array> push_forward(const std::vector<Array>& arguments, const std::vector<Array>& values,
                                const std::vector<Array>& tangents);
std::vector<Array> pull_back(const std::vector<Array>& arguments, const std::vector<Array>& values,
                             const std::vector<Array>& cotangents);

}  // namespace weft::lazy
