// The factorisations, by the system's LAPACK, which is opened at their first use.
#pragma once

#include <span>

#include "ir/factorisation.hpp"

namespace weft::runtime {

/// Fills the results, whose shapes are those of ir/factorisation.hpp. Throws RunError where there is no LAPACK.
void factorise(ir::Factorisation kind, const Buffer& source, std::span<const Buffer> results);

}  // namespace weft::runtime
