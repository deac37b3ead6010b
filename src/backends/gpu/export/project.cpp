#include "backends/gpu/export/project.hpp"

#include <algorithm>
#include <sstream>

#include "backends/gpu/export/host.hpp"
#include "backends/gpu/export/targets.hpp"
#include "base/errors.hpp"
#include "base/source_text.hpp"
#include "base/text.hpp"
#include "compiler/planner.hpp"

namespace weft::standalone {
namespace {

constexpr std::string_view source_form = R"(/* Written by Weft. $name.h tells how to build and call it. */
#include "$name.h"

$includes#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#define MESSAGE_SIZE sizeof((($name_outputs*)0)->message)
)";

const Target& find_target(std::string_view name) {
  std::vector<std::string> names;
  for (const Target& target : targets()) {
    if (target.name == name) return target;
    names.emplace_back(target.name);
  }
  names.emplace_back("fpga");  // The FPGA back end exports it; it is listed for the error message.
  refuse("{}", unknown_name("target", name, names));
}

std::string as_strings(const std::string& source) {
  std::string text = "static const char* source[] = {\n";
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) text += fmt::format("  {},\n", quoted(line + "\n"));
  return text + "};\n";
}

// Makes the kernels static and exports a table of them, so that several exports can be linked together.
std::string with_table(const gpu::Module& module, const std::string& name) {
  constexpr std::string_view linkage = "extern \"C\"";
  std::string text = module.source(gpu::Width::wide);
  text.replace(text.find(linkage), linkage.size(), "static");
  text += fmt::format("\nextern \"C\" const void* const {}_kernels[] = {{\n", name);
  for (std::size_t k = 0; k < module.functions; ++k) text += fmt::format("  (const void*){},\n", gpu::function_name(k));
  return text + "};\n";
}

}  // namespace

std::vector<SourceFile> make_project(const ir::Program& program, std::string_view target_name, std::string_view name) {
  const Target& target = find_target(target_name);
  const compiler::Plan plan = compiler::make_plan(program, target.schedule.machine());
  gpu::Module module = gpu::translate(plan, target.dialect, target.schedule);
  const Interface interface(plan.program, name);
  const bool is_host = &target.dialect == &gpu::plain_c;

  const Blanks blanks{
      {"name", interface.name()}, {"includes", std::string(target.includes)}, {"state", std::string(target.state)}};
  std::string source = fill(source_form, blanks);
  source += is_host ? module.source(gpu::Width::wide)
                    : gpu::prelude_of(gpu::plain_c, target.schedule, gpu::Width::wide, true);
  if (&target.dialect == &gpu::opencl_c) source += as_strings(module.source(gpu::Width::wide));
  source += fill(fill(runtime_form, {{"functions", std::string(target.functions)}}), blanks);
  source += "\n" + write_host(plan, module, interface, !is_host) + interface.functions();

  std::vector<SourceFile> files{{interface.name() + ".h", interface.header(target.build)},
                                {interface.name() + ".c", source}};
  if (&target.dialect == &gpu::cuda_c)
    files.push_back({interface.name() + "_kernels.cu", with_table(module, interface.name())});
  return files;
}

}  // namespace weft::standalone
