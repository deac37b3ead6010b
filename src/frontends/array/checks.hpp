// Check nodes. They have no value; a node that lists one among its checks is computed only after it has passed.
//
// A condition on every element of an array is tested through a witness: an int64 array that holds the offending value
// where the condition fails, and the least int64 elsewhere. Its maximum both decides the check and names a culprit,
// in one pass. Inside a fold the witness is one more carried array, and the check is made after the loop.
#pragma once

#include <string>
#include <vector>

#include "weft/array.hpp"

namespace weft::lazy {

/// A fatal check of a condition without axes, outside any fold.
Array assertion(const Array& condition, std::string message, const std::vector<Array>& details);

/// A fatal check of every element. The first "{}" of the message stands for an element of `culprits` at which it fails.
Array check_each(const Array& condition, const Array& culprits, std::string message, std::vector<Array> details);

/// The witness of a condition that has not failed.
Array no_witness();

/// The maximum of a witness with axes, which may be empty.
Array greatest(const Array& witness);

/// The value, to be computed after the check.
Array attach(const Array& value, const Array& check);

}  // namespace weft::lazy
