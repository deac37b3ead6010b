// Denoises a peak under made-up noise, and fails unless most of the noise has gone.
#include <cmath>
#include <iostream>
#include <random>
#include <vector>
#include <weft/library.hpp>
#include <weft/weft.hpp>

int main() try {
  constexpr int length = 4096;
  const auto clean = [](int i) { return 100 * std::exp(-std::pow((i - 2000) / 50.0, 2)); };
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  std::vector<double> noisy(length);
  std::vector<double> denoised(length);
  for (int i = 0; i < length; ++i) noisy[i] = clean(i) + noise(random);

  const weft::Array signal = weft::input("signal", weft::DType::float64, {"n"});
  weft::compile(weft::Program({signal}, {{"denoised", weft::library::denoise(signal)}}))
      .run({{"signal", weft::Buffer::view(noisy, {length})}, {"denoised", weft::Buffer::view(denoised, {length})}});

  double squares = 0;
  for (int i = 0; i < length; ++i) squares += std::pow(denoised[i] - clean(i), 2);
  const double left = std::sqrt(squares / length);
  std::cout << "Of noise of 1, " << left << " is left\n";
  return left < 0.5 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
