#include "samples.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "weft/weft.hpp"

namespace weft::bench {

namespace fs = std::filesystem;

std::int64_t side(std::int64_t usual, int scale) {
  return std::lround(static_cast<double>(usual) * std::sqrt(scale) / 16) * 16;
}

Contender with_weft(const fs::path& cache, const std::vector<Operand>& operands,
                    const std::function<Array(const std::vector<Array>&)>& formula, const std::string& device) {
  return [=](const Buffer& result) -> Run {
    std::vector<Array> inputs;
    std::vector<Argument> arguments{{"result", result}};
    for (const Operand& operand : operands) {
      arguments.emplace_back(fmt::format("input {}", inputs.size()), operand.elements);
      inputs.push_back(input(arguments.back().name, operand.elements.dtype(), operand.shape));
    }
    return [=, program = compile(Program(inputs, {{"result", formula(inputs)}}), Device(device, {.cache = cache}))] {
      program.run(arguments);
    };
  };
}

Buffer random_floats(const Extents& extents) {
  Buffer buffer(DType::float32, extents);
  std::minstd_rand random;
  for (float& element : buffer.mutable_values<float>()) element = static_cast<float>(random() >> 7) * 0x1p-24F;
  return buffer;
}

Buffer random_atoms() {
  return eval(array(random_floats({4000, 4})) * array({64.0F, 64.0F, 31.5F, 2.0F}) + array({0.0F, 0.0F, 0.5F, -1.0F}));
}

Workload charge_map_of(const Buffer& atoms, int scale, const fs::path& cache, const std::string& device) {
  const std::int64_t n = side(512, scale);
  const auto formula = [=](const auto& in) {
    return library::charge_map(in[0], zeros({3}, DType::float64), {n, n, 1}, grid_spacing);
  };
  return {fmt::format("charge map, {}², 4,000 atoms", n),
          DType::float32,
          {n, n, 1},
          {{"Weft", with_weft(cache, {{atoms, {"count", 4}}}, formula, device)}}};
}

}  // namespace weft::bench
