// A kernel that runs as it was written, on results that start as zeros.
#include "backends/gpu/codegen/kernels.hpp"
#include "base/errors.hpp"

namespace weft::gpu {

void write(const ir::Native& native, Script& script) {
  if (script.dialect.prelude != opencl_c.prelude) refuse("{}, so it runs only on an OpenCL device", native.reason);
  for (const ir::ArrayId result : script.kernel.results)
    script.for_each(script.count(result), {{{"result", result}}, {}, {}}, "result[w] = 0;");
  script.run_as_written();
}

}  // namespace weft::gpu
