#include "backends/gpu/codegen/module.hpp"

#include <set>

#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/settings.hpp"
#include "backends/gpu/codegen/soft_float.hpp"
#include "ir/reduction.hpp"

namespace weft::gpu {
namespace {

// QUOTIENT and REMAINDER divide a number that is not negative by one of the function's arguments.
constexpr std::string_view common_prelude = R"(#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define IS_BEFORE(a, b) ((a) < (b) || ((b) != (b) && (a) == (a)))
#define QUOTIENT(divisor, x) DIVIDE(x, divisor, divisor##_multiplier)
#define REMAINDER(divisor, x) ((x) - DIVIDE(x, divisor, divisor##_multiplier) * divisor)
#ifndef WARP
#define WARP 1
#define SHUFFLE(value, thread) (value)
#define VOTES(condition) ((condition) ? 1 : 0)
#endif
)";

constexpr std::string_view narrow_prelude = R"(typedef i32 idx; typedef u32 uidx;
#define DIVIDE(x, divisor, multiplier) ((idx)(HIGH_PRODUCT(2 * (u32)(x), (u32)multiplier) >> (32 - LEADING_ZEROS(divisor - 1))))
)";
constexpr std::string_view wide_prelude = R"(typedef i64 idx; typedef u64 uidx;
#define DIVIDE(x, divisor, multiplier) ((x) / divisor)
)";

// All that the collectives do in float64 with float32 arrays.
constexpr std::string_view sums_prelude = R"(#define f64_add(a, b) ((a) + (b))
#define f64_mul(a, b) ((a) * (b))
#define f64_of_f32(x) ((f64)(x))
#define f32_of_f64(x) ((f32)(x))
)";

std::vector<ir::Shape> spaces_of(const ir::Program& program, const compiler::Kernel& kernel) {
  std::set<ir::Shape> shapes;
  for (const std::vector<ir::ArrayId>& arrays : {kernel.results, sources_of(kernel)}) {
    for (const ir::ArrayId array : arrays) shapes.insert(program[array].shape);
  }
  for (const compiler::Stage& stage : kernel.stages) {
    shapes.insert(stage.shape);
    for (const compiler::Access& access : stage.accesses) shapes.insert(program[access.array].shape);
  }
  return {shapes.begin(), shapes.end()};
}

// The name of a collective that compares or multiplies its elements with C's own operators.
std::optional<std::string_view> beyond_soft_float64(const compiler::Kernel& kernel) {
  const auto unless_sum = [](ir::Reduction kind) {
    return ir::depends_on_order(kind, DType::float64) ? std::nullopt : std::optional<std::string_view>("min or max");
  };
  using Name = std::optional<std::string_view>;
  return std::visit(
      ir::Overloaded{[&](const ir::Reduce& reduce) { return unless_sum(reduce.kind); },
                     [&](const ir::Scan& scan) { return unless_sum(scan.kind); },
                     [&](const ir::Scatter& scatter) { return unless_sum(scatter.kind); },
                     [&](const ir::Segmented& each) {
                       return each.action <= ir::Segmented::Action::scan ? unless_sum(each.kind) : Name("sort");
                     },
                     [](const ir::Sort&) { return Name("sort"); }, [](const ir::NthElement&) { return Name("median"); },
                     [](const ir::Fourier&) { return Name("fft"); }, [](const auto&) { return Name(); }},
      kernel.collective);
}

}  // namespace

compiler::Machine Schedule::machine() const {
  // The other half of the arguments is left for numbers.
  return {.local_bytes = local_bytes,
          .copies_windows = !is_serial(),
          .max_arrays = max_arguments / 2,
          .nests = compiler::Nests::host,
          .multiplies_matrices = threads == for_gpus.threads && local_bytes >= for_gpus.local_bytes};
}

std::string prelude_of(const Dialect& dialect, const Schedule& schedule, Width width, bool with_float64) {
  return fmt::format("#define THREADS {}\n{}{}{}{}{}", schedule.threads, dialect.prelude,
                     width == Width::narrow ? narrow_prelude : wide_prelude,
                     with_float64 ? dialect.float64_prelude : "",
                     with_float64 && !dialect.has_soft_float64 ? sums_prelude : "", common_prelude);
}

std::string Module::source(Width width) const {
  return prelude_of(dialect, schedule, width, text.find("f64") != std::string::npos) + text;
}

// No name begins with another: Oclgrind would give the shorter one the local memory of both.
std::string function_name(std::size_t function) { return fmt::format("weft_{}_kernel", function); }

Module translate(const compiler::Plan& plan, const Dialect& dialect, const Schedule& schedule) {
  Module module{plan.program, dialect, schedule};
  Functions functions;
  const Settings settings = find_settings(module.program, plan);
  for (const compiler::Kernel& kernel : plan.kernels) {
    if (const auto name = beyond_soft_float64(kernel);
        name && dialect.has_soft_float64 && plan.program[sources_of(kernel)[0]].type == DType::float64)
      refuse_without_float64(*name);
    module.spaces.push_back(spaces_of(plan.program, kernel));
    Script script(module.program, functions, kernel, dialect, schedule);
    if (settings.contains(kernel.results[0])) {
      write(settings, script);
    } else {
      std::visit([&](const auto& collective) { write(collective, script); }, kernel.collective);
    }
    module.scripts.push_back(script.take_commands());
  }
  module.functions = functions.numbers.size();
  module.text = std::move(functions.source);
  return module;
}

}  // namespace weft::gpu
