#include <sstream>

#include "backends/gpu/rewriter/rewriters.hpp"
#include "frontends/opencl_c/clang/cursors.hpp"
#include "frontends/opencl_c/nesting.hpp"
#include "frontends/opencl_c/source.hpp"

namespace weft::gpu {
namespace {

std::optional<std::string> without_macros(const std::string& source) {
  opencl_c::check_nesting(source);
  std::optional<std::string> expanded = opencl_c::Translation(opencl_c::quoting(source)).last_string();
  if (expanded) opencl_c::check_nesting(*expanded);
  return expanded && opencl_c::Translation(*expanded).errors().empty() ? expanded : std::nullopt;
}

// Expansion drops them.
std::string opencl_pragmas(const std::string& source) {
  std::istringstream lines(source);
  std::string pragmas;
  for (std::string line; std::getline(lines, line);) {
    if (opencl_c::directive_of(line) == "pragma" && line.find("OPENCL") != std::string::npos) pragmas += line + "\n";
  }
  return pragmas;
}

std::optional<CheckedSource> with_checks(const ir::Native& native) {
  const std::optional<std::string> source = without_macros(native.source);
  if (!source) return std::nullopt;
  CheckedSource checked = add_checks(*source, native.entry);
  checked.text.insert(0, opencl_pragmas(native.source));
  return checked;
}

std::optional<std::string> as_cuda(const ir::Native& native, std::size_t results) {
  const std::optional<std::string> source = without_macros(native.source);
  return source ? std::optional(translate_to_cuda(*source, native, results)) : std::nullopt;
}

}  // namespace
}  // namespace weft::gpu

const weft::gpu::Rewriter* weft_rewriter() {
  static constexpr weft::gpu::Rewriter rewriter{weft::gpu::with_checks, weft::gpu::as_cuda};
  return &rewriter;
}
