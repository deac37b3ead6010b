#include "gpu_check/samples.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <random>
#include <set>

#include "formats/formats.hpp"
#include "programs/catalog.hpp"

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

Sample sample_of(const std::string& name, const catalog::Entry& entry, const std::vector<Buffer>& inputs,
                 const std::vector<std::string>& settings) {
  std::vector<catalog::InputType> types;
  for (const Buffer& input : inputs) types.push_back({input.dtype(), input.extents()});
  catalog::Instance instance = catalog::instantiate(entry, types, {entry.parameters, settings});
  for (std::size_t k = 0; k < inputs.size(); ++k) instance.parameters.emplace_back(entry.inputs[k].name, inputs[k]);
  return {name, instance.program, instance.parameters, name == "copy" || name == "denoise" || name == "match"};
}

Sample standard(const std::string& name, const std::vector<Buffer>& inputs,
                const std::vector<std::string>& settings = {}) {
  return sample_of(name, programs::find_entry(name), inputs, settings);
}

Sample primitive(const std::string& name, const Extents& extents, std::vector<Array> (*compute)(const Array&)) {
  const Array x = input("x", float32, {"n", "m"});
  std::vector<std::pair<std::string, Array>> outputs;
  for (const Array& result : compute(x)) outputs.emplace_back(fmt::format("result {}", outputs.size()), result);
  return {name, Program({x}, outputs), {{"x", noise(extents, 9)}}, name != "matmul"};
}

// The elements are in [0, 9).
std::vector<Array> streams(const Array& x) { return {exp(x) * x + 1, cast(x * 28, uint8)}; }
std::vector<Array> reductions(const Array& x) { return {sum(x), max(x, 0), argmin(x, 1), product(x / 9 + 0.5, 0)}; }
std::vector<Array> scans(const Array& x) {
  return {cumulative_sum(x), cumulative_max(x, 0), sliding_min(x, 30), nonzero(x > 7)};
}
std::vector<Array> sorts(const Array& x) { return {sort(x - 4), argsort(cast(x, int8))}; }
std::vector<Array> selections(const Array& x) { return {median(x, 1), median(slice(x, 1, 0, 40), 1)}; }
std::vector<Array> products(const Array& x) { return {contract("ik,jk->ij", x, x + 1)}; }
std::vector<Array> scatters(const Array& x) {
  const Array bins = cast(x, int32);
  return {scatter_add(zeros({9}, float32), bins, floor(x)), scatter_add(zeros({9}, int64), bins, cast(x * -1e9, int64)),
          scatter_min(zeros({9}, float32), bins, x - 4), update_at(zeros({9}, float32), {bins}, x)};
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
  return {standard("blur", {noise({41, 150})}),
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
          primitive("stream", {7, 301}, streams),
          primitive("reduce", {3, 2500}, reductions),
          primitive("scan", {2, 4200}, scans),
          primitive("sort", {1, 2100}, sorts),
          primitive("select", {2, 4200}, selections),
          primitive("scatter", {3, 300}, scatters),
          primitive("matmul", {67, 20}, products)};
}

std::vector<Sample> large_samples() {
  constexpr std::int64_t odd = 1'300'021;
  return {standard("blur", {noise({1031, 1021})}, {"radius=3"}),
          standard("charge-map", {noise({601, 4}, 9)}, {"shape=3,67,129", "origin=0,0,0"}),
          standard("denoise", {spectrum(odd / 2)}, {"levels=3"}),
          standard("fft", {noise({1, 1 << 20})}),
          standard("fft", {noise({301, 1009})}),
          standard("fft", {noise<double>({301, 3150})}, {"inverse=true"}),
          standard("nbody", {noise({3001, 7})}),
          standard("match", {noise<int>({30'011, 4}, 9), predicates(300, 4, 9)}),
          standard("price", {}, {"paths=100003", "steps=8"}),
          standard("copy", {noise<std::uint8_t>({4 * odd}, 256)}),
          primitive("stream", {3, odd}, streams),
          primitive("reduce", {3, odd}, reductions),
          primitive("scan", {3, odd}, scans),
          primitive("sort", {3, odd}, sorts),
          primitive("select", {3, odd}, selections),
          primitive("scatter", {1, odd}, scatters),
          primitive("matmul", {131, 517}, products),
          primitive("matmul", {331, 257}, products)};
}

std::vector<Sample> saved_samples(const std::filesystem::path& folder) {
  std::vector<Sample> samples;
  for (const std::filesystem::path& file :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
    if (file.extension() != ".json") continue;
    const catalog::Entry entry = programs::open_program(file, {});
    std::vector<Buffer> inputs;
    for (const catalog::Port& port : entry.inputs)
      inputs.push_back(
          formats::read_array(folder / file.stem() / (port.name.substr(port.name.find('.') + 1) + ".npy")).array);
    samples.push_back(sample_of(file.stem(), entry, inputs, {}));
  }
  return samples;
}

std::vector<Sample> timed_samples() {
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
          standard("price", {}, {"style=asian"}),
          primitive("stream", {4096, 4096}, [](const Array& x) { return std::vector{2 * x + 1}; }),
          primitive("scan", {1, 1 << 24}, [](const Array& x) { return std::vector{cumulative_sum(x)}; }),
          primitive("sort", {1, 1 << 24}, [](const Array& x) { return std::vector{sort(x)}; }),
          primitive("matmul", {4096, 4096}, products)};
}

// Where rounding may differ, it may tip a byte either way. Any other integer must be exact.
std::string disagreement(const Sample& sample, const Device& device) {
  const Results got = compile(sample.program, device).run(sample.arguments);
  for (const auto& [name, wanted] : compile(sample.program, reference()).run(sample.arguments).outputs) {
    if (got[name].extents() != wanted.extents()) return fmt::format("'{}' has another shape", name);
    if (wanted.size() == 0) return fmt::format("'{}' is empty, and so tells nothing", name);
    if (std::memcmp(got[name].data(), wanted.data(), wanted.byte_size()) == 0) continue;
    if (sample.is_exact) return fmt::format("'{}' has other bits", name);
    const Array exact = cast(array(wanted), complex128);
    const Array allowed = !is_integer(wanted.dtype())    ? 2e-5 * max(where(isfinite(exact), abs(exact), 0))
                          : size_of(wanted.dtype()) == 1 ? 1.0
                                                         : 0.0;
    const Array own = cast(array(got[name]), complex128);
    const Array agrees = abs(own - exact) <= allowed || own == exact || (isnan(own) && isnan(exact));
    const std::int64_t wrong = eval(sum(!agrees), reference()).values<std::int64_t>()[0];
    if (wrong > 0) return fmt::format("{} of the {} elements of '{}' differ", wrong, wanted.size(), name);
  }
  return "";
}

}  // namespace weft::check
