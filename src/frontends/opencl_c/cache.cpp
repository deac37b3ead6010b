// A cache entry is the number of dimensions, as one digit, and then the saved program. A hit does not load libclang.
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "frontends/opencl_c/source.hpp"
#include "ir/serialise.hpp"

namespace weft::opencl_c {
namespace {

constexpr std::string_view lifter_fingerprint =
#include "fingerprint.inc"
    ;

}  // namespace

Lifted lift(const Kernel& kernel, const KernelCache& cache) {
  std::string sizes = std::to_string(kernel.group_size.value_or(0));
  for (const WorkItems& items : kernel.work_items)
    sizes += std::visit([](const auto& each) { return fmt::format(" {}", each); }, items);
  const std::string key =
      "lifted_" + fingerprint(fmt::format("{} {}\n{}", lifter_fingerprint, sizes, source_of(kernel)));
  if (const std::optional<std::string> entry = cache.find(key))
    return {std::make_shared<ir::Program>(ir::deserialise(std::string_view(*entry).substr(1))), entry->front() - '0'};
  Lifted lifted = translate(kernel);
  cache.store(key, fmt::format("{}{}", lifted.dimensions, ir::serialise(*lifted.program, ir::Locations::kept)));
  return lifted;
}

}  // namespace weft::opencl_c
