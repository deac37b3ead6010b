#include "weft/source.hpp"

#include "api/handles.hpp"
#include "backends/fpga/export/project.hpp"
#include "backends/gpu/codegen/module.hpp"
#include "backends/gpu/codegen/nvrtc.hpp"
#include "backends/gpu/export/project.hpp"
#include "base/errors.hpp"
#include "compiler/planner.hpp"

namespace weft {

std::string gpu_source(const Program& program, std::string_view language) {
  constexpr int oldest_architecture = 75;
  if (language != "opencl" && language != "cuda" && language != "ptx")
    refuse("there is no GPU language '{}'", language);
  const compiler::Plan plan = compiler::make_plan(api::Handles::of(program), gpu::for_gpus.machine());
  const std::string source = gpu::translate(plan, language == "opencl" ? gpu::opencl_c : gpu::cuda_c, gpu::for_gpus)
                                 .source(gpu::Width::narrow);
  return language == "ptx" ? gpu::Nvrtc::find().ptx(source, oldest_architecture).code : source;
}

std::vector<SourceFile> export_source(const Program& program, std::string_view target, std::string_view name) {
  if (target == "fpga") return export_fpga(program, name);
  return standalone::make_project(api::Handles::of(program), target, name);
}

std::vector<SourceFile> export_fpga(const Program& program, std::string_view name, const FpgaOptions& options) {
  return fpga::make_project(api::Handles::of(program), name, options);
}

}  // namespace weft
