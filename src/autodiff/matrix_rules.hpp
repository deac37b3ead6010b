// The derivatives of the factorisations, as Giles (2008) and Seeger and others (2017) derive them.
#pragma once

#include "autodiff/builder.hpp"

namespace weft::autodiff {

/// The tangents of the first of the factors, from that of the source.
Arrays tangents_of_factors(Builder& builder, const ir::Factorise& factorise, const Arrays& factors, ArrayId tangent);

/// For a solve: the adjoint of [A | B], from that of the solution.
ArrayId adjoint_of_system(Builder& builder, ArrayId system, ArrayId solution, ArrayId adjoint);

}  // namespace weft::autodiff
