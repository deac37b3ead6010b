// A large Fourier transform whose leaves of 2, 4 or 8 points run on a server, while the client does the rest.
//
//   client_fft http://127.0.0.1:8080 examples/graphs/dft8.json 8
#include <algorithm>
#include <complex>
#include <fstream>
#include <iostream>
#include <iterator>
#include <numbers>
#include <weft/server.hpp>

namespace {

using Complex = std::complex<float>;

constexpr std::int64_t length = 1 << 20;

std::int64_t bits_reversed(std::int64_t number, std::int64_t count) {
  std::int64_t reversed = 0;
  for (; count > 1; count /= 2, number /= 2) reversed = 2 * reversed + number % 2;
  return reversed;
}

Complex turn(std::int64_t part, std::int64_t whole) {
  return Complex(
      std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(part % whole) / static_cast<double>(whole)));
}

// Cooley and Tukey's decimation in time, which stops at the leaves.
std::vector<Complex> transform(const std::vector<Complex>& signal, const weft::RemoteExecutable& leaves,
                               std::int64_t leaf) {
  const std::int64_t count = length / leaf;
  std::vector<Complex> points(length);
  for (std::int64_t k = 0; k < length; ++k) points[k] = signal[bits_reversed(k / leaf, count) + k % leaf * count];

  const weft::Buffer as_floats =
      weft::Buffer::view(weft::DType::float32, {count, 2 * leaf}, static_cast<void*>(points.data()));
  leaves.run({{"x", as_floats}, {"y", as_floats}});

  for (std::int64_t half = leaf; half < length; half *= 2) {
    for (std::int64_t k = 0; k < half; ++k) {
      const Complex twiddle = std::conj(turn(k, 2 * half));
      for (std::int64_t at = k; at < length; at += 2 * half) {
        const Complex odd = twiddle * points[at + half];
        points[at + half] = points[at] - odd;
        points[at] += odd;
      }
    }
  }
  return points;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4) throw std::invalid_argument("give the server's URL, a graph for the leaves, and their length");
  const std::int64_t leaf = std::stoll(arguments[3]);
  std::ifstream graph(arguments[2]);
  if (!graph || (leaf != 2 && leaf != 4 && leaf != 8)) throw std::invalid_argument("give a graph of 2, 4 or 8 points");
  const weft::RemoteExecutable leaves = weft::Server(arguments[1]).load({std::istreambuf_iterator<char>(graph), {}});

  std::vector<Complex> signal(length);
  for (std::int64_t k = 0; k < length; ++k) signal[k] = 3.0F * turn(440 * k, length) + 2.0F * turn(700'001 * k, length);
  const std::vector<Complex> spectrum = transform(signal, leaves, leaf);
  std::cout.precision(4);
  for (std::int64_t k = 0; k < length; ++k) {
    if (const float amplitude = std::abs(spectrum[k]) / length; amplitude > 1e-4)
      std::cout << "amplitude " << amplitude << " at " << k << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
