#include "gpu_check/samples.hpp"
#include "programs/catalog.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

namespace weft::check {
namespace {

using enum DType;

const Device& reference() {
  static const Device device("reference");
  return device;
}

// Uniform in [0, limit).
template <class T = float>
Buffer noise(const Extents& extents, double limit = 1) {
  Buffer buffer(dtype_of<T>(), extents);
  std::minstd_rand random(extents[0]);
  for (T& element : buffer.mutable_values<T>())
    element = static_cast<T>(std::uniform_real_distribution(0.0, limit)(random));
  return buffer;
}

Sample standard(const std::string& name, const std::vector<Buffer>& inputs,
                const std::vector<std::string>& settings = {}) {
  const catalog::Entry entry = programs::find_entry(name);
  std::vector<catalog::InputType> types;
  for (const Buffer& input : inputs) types.push_back({input.dtype(), input.extents()});
  catalog::Instance instance = catalog::instantiate(entry, types, {entry.parameters, settings});
  for (std::size_t k = 0; k < inputs.size(); ++k) instance.parameters.emplace_back(entry.inputs[k].name, inputs[k]);
  return {name, instance.program, instance.parameters};
}

Sample primitive(const std::string& name, const Extents& extents, std::vector<Array> (*compute)(const Array&)) {
  const Array x = input("x", float32, {"n", "m"});
  std::vector<std::pair<std::string, Array>> outputs;
  for (const Array& result : compute(x)) outputs.emplace_back(fmt::format("result {}", outputs.size()), result);
  return {name, Program({x}, outputs), {{"x", noise(extents, 9)}}};
}

Buffer spectrum(std::int64_t length) {
  const Buffer signal = noise({length});
  for (std::int64_t k = 0; float& value : signal.mutable_values<float>())
    value += static_cast<float>(40 * std::exp(-std::pow(static_cast<double>(k++ % 400 - 200) / 6, 2)));
  return signal;
}

Buffer predicates(std::int64_t count, int attributes, int values) {
  const Buffer table = noise<int>({count, 4}, 1 << 30);
  for (std::int64_t k = 0; int& cell : table.mutable_values<int>()) {
    const bool is_last = k / 4 % 3 == 2;
    cell = std::array{static_cast<int>(k / 12), cell % attributes, is_last ? 1 + cell % 5 : 0, cell % values}.at(k % 4);
    ++k;
  }
  return table;
}

std::vector<Buffer> compressed(std::int64_t blocks) {
  const Buffer bytes = noise<std::uint8_t>({blocks, blocks}, 256);
  return {eval(cast(1, uint8), reference()),
          noise<std::uint8_t>({2}, 4),
          bytes,
          bytes,
          noise<std::int8_t>({256, 16}, 30),
          bytes,
          bytes};
}

}  // namespace

std::vector<Sample> small_samples() {
  return {
      standard("blur", {noise({41, 150})}),
      standard("blur", {noise<std::uint8_t>({21, 70, 3}, 256)}, {"edge=mirror", "radius=3"}),
      standard("charge-map", {noise({270, 4}, 9)}, {"shape=2,11,25", "origin=0,0,0"}),
      standard("denoise", {spectrum(4500)}, {"mode=soft", "levels=3"}),
      standard("peaks", {spectrum(1300)}, {"mode=soft", "levels=2", "radius=40"}),
      standard("fft", {noise({3, 360})}),
      standard("fft", {noise<double>({2, 37})}, {"inverse=true"}),
      standard("compress", {noise<std::uint8_t>({14, 19, 3}, 256)}, {"codes=4"}),
      standard("decompress", compressed(6)),
      standard("nbody", {noise({270, 7})}, {"steps=2"}),
      standard("match", {noise<int>({100, 3}, 3), predicates(30, 3, 3)}),
      standard("price", {}, {"style=asian", "paths=300", "steps=6"}),
      standard("copy", {noise<std::int16_t>({7, 50}, 999)}),
      primitive("reduce", {3, 2500},
                [](const Array& x) { return std::vector{sum(x), max(x, 0), argmin(x, 1), product(x / 9 + 0.5, 0)}; }),
      primitive("scan", {3, 700},
                [](const Array& x) {
                  return std::vector{cumulative_sum(x), cumulative_max(x, 0), sliding_min(x, 30), nonzero(x > 7)};
                }),
      primitive("sort", {3, 300}, [](const Array& x) { return std::vector{sort(x), argsort(floor(x))}; }),
      primitive("select", {2, 4200},
                [](const Array& x) { return std::vector{median(x, 1), median(slice(x, 1, 0, 40), 1)}; }),
      primitive("scatter", {3, 300},
                [](const Array& x) { return std::vector{scatter_add(zeros({9}, float32), cast(x, int32), x)}; })};
}

std::vector<Sample> large_samples() {
  return {standard("blur", {noise({4096, 4096})}),
          standard("charge-map", {noise({4000, 4}, 64)}, {"shape=512,512,1", "origin=0,0,0", "spacing=0.125"}),
          standard("denoise", {spectrum(1 << 22)}),
          standard("copy", {noise({4096, 4096})}),
          standard("peaks", {spectrum(1 << 22)}),
          standard("fft", {noise({4096, 1024})}),
          standard("compress", {noise<std::uint8_t>({512, 512, 3}, 256)}),
          standard("decompress", compressed(128)),
          standard("nbody", {noise({16384, 7})}),
          standard("match", {noise<int>({1'000'000, 8}, 150), predicates(30'000, 8, 150)}),
          standard("price", {}, {"style=asian"})};
}

// Rounding may tip a byte either way. Any other integer must be exact.
std::string disagreement(const Sample& sample, const Device& device) {
  const Results got = compile(sample.program, device).run(sample.arguments);
  for (const auto& [name, wanted] : compile(sample.program, reference()).run(sample.arguments).outputs) {
    if (got[name].extents() != wanted.extents()) return fmt::format("'{}' has another shape", name);
    if (wanted.size() == 0) return fmt::format("'{}' is empty, and so tells nothing", name);
    const Array exact = cast(array(wanted), complex128);
    const Array allowed = !is_integer(wanted.dtype())    ? 2e-5 * max(abs(exact))
                          : size_of(wanted.dtype()) == 1 ? 1.0
                                                         : 0.0;
    const std::int64_t wrong =
        eval(sum(!(abs(array(got[name]) - exact) <= allowed)), reference()).values<std::int64_t>()[0];
    if (wrong > 0) return fmt::format("{} of the {} elements of '{}' differ", wrong, wanted.size(), name);
  }
  return "";
}

}  // namespace weft::check
