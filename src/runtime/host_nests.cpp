#include "runtime/host_nests.hpp"

#include "runtime/loader.hpp"

namespace weft::runtime {

const Code& HostNests::code(std::size_t nest) const {
  const std::lock_guard lock(mutex_);
  Compiled& compiled = compiled_[nest];
  if (compiled.code) return *compiled.code;
  if (!cpu_) cpu_ = open_device("cpu", {});
  compiled.plan = {.program = plan_.program, .nests = {plan_.host_nests[nest]}};
  compiled.code = cpu_->compile(compiled.plan);
  return *compiled.code;
}

}  // namespace weft::runtime
