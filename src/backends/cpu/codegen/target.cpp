#include "backends/cpu/codegen/target.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include <algorithm>
#include <vector>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::cpu {
namespace {

int choose_width(int asked, int widest) {
  const std::string word =
      asked != 0 ? std::to_string(asked) : environment("WEFT_VECTOR_BITS").value_or(std::to_string(widest));
  if (word != "128" && word != "256" && word != "512")
    refuse("the vector width must be 128, 256 or 512 bits, not {}", word);
  const int bits = std::stoi(word);
  if (bits > widest) fail("this processor has no vectors of {} bits; its widest have {}", bits, widest);
  return bits;
}

}  // namespace

Target host_target(int vector_bits) {
  const llvm::StringMap<bool> has = llvm::sys::getHostCPUFeatures();
  const bool has_avx512 =
      has.lookup("avx512f") && has.lookup("avx512bw") && has.lookup("avx512dq") && has.lookup("avx512vl");

  Target target{.triple = llvm::sys::getProcessTriple(), .processor = llvm::sys::getHostCPUName().str()};
  target.is_x86 = llvm::Triple(target.triple).isX86();
  target.vector_bits = choose_width(vector_bits, has_avx512                                ? 512
                                                 : has.lookup("avx2") && has.lookup("fma") ? 256
                                                                                           : 128);
  target.vector_registers = !target.is_x86 || target.vector_bits == 512 ? 32 : 16;

  std::vector<std::string> features;
  for (const auto& feature : has) features.push_back((feature.second ? "+" : "-") + feature.first().str());
  std::ranges::sort(features);
  if (target.is_x86 && target.vector_bits < 512) features.emplace_back("-avx512f");
  target.features = fmt::format("{}", fmt::join(features, ","));
  return target;
}

}  // namespace weft::cpu
