#include "backends/gpu/codegen/as_written.hpp"

#include <fmt/core.h>

#include <array>

#include "base/library.hpp"

namespace weft::gpu {

std::string CheckedSource::describe(const Fault& fault) const {
  const std::string& site = sites.at(fault.site - 1);
  if (fault.array == 0) return site + ": it uses a pointer that is outside every array";
  return fmt::format("{}: it uses element {} of '{}', which has {}", site, fault.element, arrays.at(fault.array - 1),
                     fault.elements);
}

const Rewriter& rewriter() {
  static const auto& loaded = open_module<Rewriter>("the rewriter of OpenCL C, which needs libclang 19,",
                                                    "WEFT_REWRITER", "rewriter.so", "weft_rewriter");
  return loaded;
}

}  // namespace weft::gpu
