// A kernel that runs as it was written, on results that start as zeros.
#include "backends/gpu/codegen/kernels.hpp"

namespace weft::gpu {

void write(const ir::Native& /*native*/, Script& script) {
  for (const ir::ArrayId result : script.kernel.results) write_zeros(script, result, script.count(result));
  script.add({AsWritten{&script.kernel}});
}

}  // namespace weft::gpu
