#include "backends/gpu/codegen/module.hpp"

#include "backends/gpu/codegen/kernels.hpp"
#include "base/errors.hpp"

namespace weft::gpu {
namespace {

constexpr std::string_view common_prelude = R"(#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define IS_BEFORE(a, b) ((a) < (b) || ((b) != (b) && (a) == (a)))
)";

}  // namespace

compiler::Machine Schedule::machine() const {
  // The other half of the arguments is left for numbers.
  return {.local_bytes = local_bytes,
          .copies_windows = !is_serial(),
          .max_arrays = max_arguments / 2,
          .nests = compiler::Nests::host};
}

std::string prelude_of(const Dialect& dialect, const Schedule& schedule, bool with_float64) {
  return fmt::format("#define THREADS {}\n{}{}{}", schedule.threads, dialect.prelude,
                     with_float64 ? dialect.float64_prelude : "", common_prelude);
}

std::string function_name(std::size_t function) { return fmt::format("weft_{}", function); }

Module translate(const compiler::Plan& plan, const Dialect& dialect, const Schedule& schedule) {
  Module module{plan.program};
  Functions functions;
  for (const compiler::Kernel& kernel : plan.kernels) {
    Script script(module.program, functions, kernel, dialect, schedule);
    std::visit(ir::Overloaded{[](const ir::Contract&) { bug("a GPU is given a contraction"); },
                              [&](const auto& collective) { write(collective, script); }},
               kernel.collective);
    module.scripts.push_back(script.take_commands());
  }
  module.functions = functions.numbers.size();
  module.needs_float64 = functions.source.find("f64") != std::string::npos;
  module.source = prelude_of(dialect, schedule, module.needs_float64) + functions.source;
  return module;
}

}  // namespace weft::gpu
