#include "backends/gpu/export/interface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "backends/gpu/codegen/operators.hpp"
#include "base/source_text.hpp"

namespace weft::standalone {
namespace {

using ir::Variable;

constexpr std::string_view reserved =
    "alignas alignof and asm auto bool break case catch char class compl const constexpr continue default delete do "
    "double else "
    "enum errno explicit export extern false float for friend goto if inline int linux long message mutable namespace "
    "new not "
    "nullptr operator or private protected public register requires restrict return short signed sizeof static stderr "
    "stdin "
    "stdout struct switch template this throw true try typedef typeid typename typeof union unix unsigned using "
    "virtual void "
    "volatile while xor";

std::string c_type(DType type) {
  if (is_float(type)) return type == DType::float32 ? "float" : "double";
  return fmt::format("{}_t", name_of(type == DType::boolean ? DType::uint8 : type));
}

constexpr std::string_view header_form = R"(/* Written by Weft. To build it: $build */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrays are in row-major order. Where `shape` has no axes, it is not used. */
typedef struct {
$inputs} $name_inputs;

typedef struct {
$outputs  char message[1024]; /* Why the run failed, or else its warnings. */
} $name_outputs;

/* No arrays, and each parameter as it was when this was exported. */
$name_inputs $name_defaults(void);

/* Returns 0, or 2 for a fault in the inputs, or 1 for a failure while running. Threads may call it at once. */
int $name_run(const $name_inputs* inputs, $name_outputs* outputs);

/* Frees the arrays of a run that returned 0. */
void $name_free($name_outputs* outputs);

#ifdef __cplusplus
}
#endif
)";

constexpr std::string_view functions_form = R"(
$name_inputs $name_defaults(void) {
  $name_inputs in;
  memset(&in, 0, sizeof in);
$defaults  return in;
}

void $name_free($name_outputs* out) {
$frees}

static void attempt(Run* run, const $name_inputs* in, $name_outputs* out) {
  if (setjmp(run->failure) != 0) return;
  open_device(run);
  compute(run, in, out);
}

int $name_run(const $name_inputs* in, $name_outputs* out) {
  Run run = {.message = out->message};
  memset(out, 0, sizeof *out);
  attempt(&run, in, out);
  close_device(&run);
  give_back_from(&run, 0);
  free(run.owned);
  if (run.status != 0) $name_free(out);
  return run.status;
}
)";

}  // namespace

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal += is_plain         ? std::string(1, letter)
               : letter == '\n' ? "\\n"
                                : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

Interface::Interface(const ir::Program& program, std::string_view name) : program_(program), name_(identifier(name)) {
  std::istringstream words{std::string(reserved)};
  for (std::string word; words >> word;) taken_.insert(word);
  for (const ir::Definition& definition : program.definitions) {
    if (const auto* input = std::get_if<ir::Input>(&definition.operation)) add_field(input->name);
  }
  for (const ir::Output& output : program.outputs) add_field(output.name);
  for (const Variable& variable : program.variables) {
    if (variable.kind == Variable::Kind::parameter) add_field(variable.name);
  }
}

void Interface::add_field(const std::string& port) {
  std::string word = identifier(port);
  while (!taken_.insert(word).second) word += '_';
  fields_[port] = word;
}

std::string Interface::port_line(const std::string& port, ir::ArrayId array, bool is_complex, bool is_input) const {
  const ir::Shape shape = ir::port_type(program_[array], is_complex).shape;
  std::vector<std::string> extents;
  for (const ir::Expr extent : shape) {
    const std::optional<std::int64_t> known = program_.graph.as_integer(extent);
    extents.push_back(known ? std::to_string(*known) : "any");
  }
  return fmt::format("  struct {{ {}{}* data; int64_t shape[{}]; }} {}; /* [{}]{} */\n", is_input ? "const " : "",
                     c_type(program_[array].type), std::max<std::size_t>(shape.size(), 1), field(port),
                     fmt::join(extents, ", "), is_complex ? ", with real and imaginary parts in turn" : "");
}

std::string Interface::header(std::string_view build) const {
  Blanks blanks{{"name", name_}, {"inputs", ""}, {"build", fill(build, {{"name", name_}})}};
  for (const ir::Definition& definition : program_.definitions) {
    if (const auto* input = std::get_if<ir::Input>(&definition.operation))
      blanks["inputs"] += port_line(input->name, definition.results[0], input->is_complex, true);
  }
  for (const Variable& variable : program_.variables) {
    if (variable.kind == Variable::Kind::parameter)
      blanks["inputs"] += fmt::format("  {} {};\n", c_type(variable.type), field(variable.name));
  }
  if (blanks["inputs"].empty()) blanks["inputs"] = "  char unused;\n";
  for (const ir::Output& output : program_.outputs)
    blanks["outputs"] += port_line(output.name, output.array, output.is_complex, false);
  return fill(header_form, blanks);
}

std::string Interface::functions() const {
  Blanks blanks{{"name", name_}, {"defaults", ""}};
  for (const Variable& variable : program_.variables) {
    if (variable.kind == Variable::Kind::parameter)
      blanks["defaults"] +=
          fmt::format("  in.{} = {};\n", field(variable.name), gpu::literal(variable.type, variable.default_value));
  }
  for (const ir::Output& output : program_.outputs)
    blanks["frees"] += fmt::format("  free(out->{0}.data);\n  out->{0}.data = NULL;\n", field(output.name));
  return fill(functions_form, blanks);
}

}  // namespace weft::standalone
