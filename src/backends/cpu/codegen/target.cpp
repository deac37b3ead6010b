#include "backends/cpu/codegen/target.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <unistd.h>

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

  std::vector<std::string> features;
  for (const auto& feature : has) features.push_back((feature.second ? "+" : "-") + feature.first().str());
  std::ranges::sort(features);
  if (target.is_x86 && target.vector_bits < 512) features.emplace_back("-avx512f");
  target.features = fmt::format("{}", fmt::join(features, ","));
  return target;
}

compiler::Processor describe_host(const Target& target) {
  compiler::Processor processor{target.vector_bits, !target.is_x86 || target.vector_bits == 512 ? 32 : 16};
  // The C library gives 0 where it cannot tell, as on ARM.
  const auto ask = [](int name, std::int64_t& value) { value = sysconf(name) > 0 ? sysconf(name) : value; };
  ask(_SC_LEVEL1_DCACHE_SIZE, processor.first_cache);
  ask(_SC_LEVEL1_DCACHE_ASSOC, processor.first_cache_ways);
  ask(_SC_LEVEL2_CACHE_SIZE, processor.second_cache);
  ask(_SC_LEVEL3_CACHE_SIZE, processor.last_cache);
  return processor;
}

}  // namespace weft::cpu
