// The derivatives of the collective operations.
//
// Each has one rule, which builds its tangents from Maps and from the linear operations. Only those have a transpose as
// well. For any other, reverse mode goes backwards through what its rule has built.
#pragma once

#include "autodiff/activity.hpp"
#include "autodiff/adjoints.hpp"

namespace weft::autodiff {

/// None stands for zeros.
using Tangent = std::optional<ArrayId>;
using TangentOf = std::function<Tangent(ArrayId)>;

/// The tangents of the first of its results, each in that result's shape. At least one source must have a tangent.
Arrays tangents_of(Builder& builder, const ir::Definition& definition, const TangentOf& tangent_of);

/// Adds to the adjoints of its active sources, from that of its first result, and gives true; or gives false if it is
/// not linear.
bool transpose_collective(Builder& builder, const ir::Definition& definition, const Activity& is_active,
                          Adjoints& adjoints);

/// For each element of a Segmented's source, the element of `by_segment` that belongs to its segment.
Term element_by_segment(Builder& builder, const ir::Segmented& segmented, ArrayId by_segment);

}  // namespace weft::autodiff
