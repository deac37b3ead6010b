// Complex arrays and the Fourier transform. docs/language.md lists the other operations that take complex arrays.
#pragma once

#include "weft/array.hpp"

namespace weft {

/// The parts are broadcast, and meet in a float type.
Array complex(const Operand& real, const Array& imaginary);

/// These four take real arrays too.
Array real(const Operand& z);
Array imag(const Operand& z);
Array conj(const Operand& z);
/// In radians, from -pi to pi.
Array angle(const Operand& z);

/// NumPy's `fft` and `ifft`, of any length: the inverse divides by it. The result is complex128 if x is that, float64
/// or an integer type of more than 16 bits, and otherwise complex64.
Array fft(const Operand& x, int axis = -1);
Array ifft(const Operand& x, int axis = -1);

}  // namespace weft
