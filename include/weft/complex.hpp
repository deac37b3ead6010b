// Complex arrays and the Fourier transform. docs/language.md lists the other operations that take complex arrays.
#pragma once

#include "weft/array.hpp"

namespace weft {

/// The parts are broadcast, and meet in a float type.
Array complex(const Array& real, const Array& imaginary);

/// These four take real arrays too.
Array real(const Array& z);
Array imag(const Array& z);
Array conj(const Array& z);
/// In radians, from -pi to pi.
Array angle(const Array& z);

/// NumPy's `fft` and `ifft`, of any length: the inverse divides by it. The result is complex128 if x is that, float64
/// or an integer type of more than 16 bits, and otherwise complex64.
Array fft(const Array& x, int axis = -1);
Array ifft(const Array& x, int axis = -1);

}  // namespace weft
