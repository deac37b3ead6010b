// A Native kernel on an OpenCL device, in a plan that is otherwise run in host memory.
#pragma once

#include "runtime/compiled_plan.hpp"

namespace weft::runtime {

class OpenClFallback {
 public:
  OpenClFallback(const ir::Program& program, const compiler::Kernel& kernel, const std::shared_ptr<Device>& device);

  void launch(const ir::Frame& frame) const;

 private:
  const ir::Program& program_;
  const compiler::Kernel& kernel_;
  CompiledPlan compiled_;
};

}  // namespace weft::runtime
