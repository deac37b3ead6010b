#include "backends/fpga/export/host_library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backends/fpga/codegen/operators.hpp"
#include "base/errors.hpp"
#include "base/source_text.hpp"
#include "ir/print.hpp"

namespace weft::fpga {
namespace {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

constexpr auto embedded_files = std::to_array<EmbeddedFile>({
#include "files.inc"
});

constexpr std::string_view header_form =
    R"(/* Written by Weft. Pass &$name_design to weft_run. report.md lists its inputs, outputs and parameters. */
#include "weft_fpga.h"

#ifdef __cplusplus
extern "C"
#else
extern
#endif
const weft_design $name_design;
)";

// An array has at least one element in C, so each table ends with a spare one.
constexpr std::string_view tables_form = R"(/* Written by Weft. */
#include "$name_design.h"

#include <math.h>

$definitions
static const weft_value parameters[] = {
$parameters  {{0, 0}, -1, 0, NULL}};

static const weft_given given[] = {
$given  {.name = NULL}};

static const weft_request requests[] = {
$requests};

const weft_design $name_design = {parameters, $parameterCount, given, $givenCount, requests, $requestCount, $outputs};
)";

constexpr std::string_view sample_form = R"(// Written by Weft: what the test bench runs on, and what it must give.
#include "$name_design.h"

struct expected_output {
  const char* name;
  weft_type type;
  int rank;
  weft_array array;
};

$definitions
const weft_design* const design = &$name_design;
const weft_parameter parameters[] = {$parameters{}};
const size_t parameter_count = $parameterCount;
const weft_array inputs[] = {$inputs{}};
const expected_output expected_outputs[] = {$outputs};
const int output_count = $outputCount;
)";

// Users' text stays text: all but plain letters is escaped.
std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char letter : text) {
    const bool is_plain = letter >= ' ' && letter < 0x7f && letter != '"' && letter != '\\' && letter != '?';
    literal += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return literal + "\"";
}

std::string c_type(DType type) {
  const char kind = type == DType::boolean ? 'b' : is_float(type) ? 'f' : is_signed_integer(type) ? 'i' : 'u';
  return fmt::format("{{'{}', {}}}", kind, size_of(type));
}

std::string c_bytes(const std::string& name, const Buffer& elements) {
  constexpr std::size_t per_line = 24;
  std::string text = fmt::format("static unsigned char {}[] = {{", name);
  for (std::size_t k = 0; k < elements.byte_size(); ++k)
    text += fmt::format("{}{},", k % per_line == 0 ? "\n  " : " ", static_cast<int>(elements.data()[k]));
  return text + " 0};\n";
}

class TableWriter {
 public:
  explicit TableWriter(const Design& design) : design_(design), program_(design.program) {}

  std::string write(const std::string& name) {
    Blanks blanks{{"name", name}, {"parameters", ""}, {"given", ""}};
    std::size_t parameters = 0;
    std::size_t given = 0;
    for (std::size_t k = 0; k < program_.variables.size(); ++k) {
      if (program_.variables[k].kind != ir::Variable::Kind::parameter) continue;
      blanks["parameters"] += fmt::format("  {},\n", variable(k));
      ++parameters;
    }
    for (const ir::Definition& definition : program_.definitions) {
      const std::string row = given_row(definition);
      blanks["given"] += row;
      given += row.empty() ? 0 : 1;
    }
    for (const Request& asked : design_.code.requests)
      blanks["requests"] +=
          fmt::format("  {{{}}},\n", std::visit([&](const auto& what) { return fields(what, asked); }, asked.what));
    blanks.insert({{"definitions", definitions_},
                   {"parameterCount", std::to_string(parameters)},
                   {"givenCount", std::to_string(given)},
                   {"requestCount", std::to_string(design_.code.requests.size())},
                   {"outputs", std::to_string(program_.outputs.size())}});
    return fill(tables_form, blanks);
  }

 private:
  static std::string value(DType type, std::int64_t place, ir::Bits bits, const std::string& name = "NULL") {
    return fmt::format("{{{}, {}, {:#x}u, {}}}", c_type(type), place, lowest_bits(type, bits), name);
  }

  std::string variable(std::size_t which) const {
    const auto place = design_.code.variables.find(static_cast<ir::VariableId>(which));
    const ir::Variable& own = program_.variables[which];
    return value(own.type, place != design_.code.variables.end() ? std::int64_t{place->second} : -1, own.default_value,
                 c_string(ir::variable_name(program_, which)));
  }

  std::string given_row(const ir::Definition& definition) {
    const auto* constant = std::get_if<ir::Constant>(&definition.operation);
    if (constant == nullptr && !std::holds_alternative<ir::Input>(definition.operation)) return "";
    const ir::ArrayId array = definition.results[0];
    const bool is_read = std::ranges::count(design_.given, array) > 0;
    if (constant != nullptr && !is_read) return "";
    std::vector<std::string> extents;
    for (const ir::Expr extent : program_[array].shape) {
      const ir::Node& node = program_.graph[extent];
      extents.push_back(node.op == ir::Op::constant ? value(DType::int64, -1, node.payload) : variable(node.payload));
    }
    const std::size_t rank = extents.size();
    extents.resize(std::max<std::size_t>(rank, 1), value(DType::int64, -1, 0));
    const std::string data = constant != nullptr ? fmt::format("constant{}", slot(array)) : "NULL";
    if (constant != nullptr) definitions_ += c_bytes(data, constant->elements);
    return fmt::format("  {{{}, {}, {}, {{{}}}, {:d}, {}}},\n", c_string(ir::array_name(program_, array)),
                       c_type(program_[array].type), rank, fmt::join(extents, ", "), is_read, data);
  }

  std::string arguments(const Request& asked, const std::vector<DType>& types) {
    if (types.empty()) return "";
    std::vector<std::string> values;
    for (const DType type : types) {
      const RegisterId place = asked.arguments[values.size()];
      const auto constant = design_.code.constants.find(place);
      values.push_back(constant != design_.code.constants.end() ? value(type, -1, constant->second)
                                                                : value(type, place, 0));
    }
    const std::string name = fmt::format("arguments{}", &asked - design_.code.requests.data());
    definitions_ += fmt::format("static const weft_value {}[] = {{{}}};\n", name, fmt::join(values, ", "));
    return fmt::format(", .arguments = {}, .argument_count = {}", name, values.size());
  }

  static std::string fields(request::Idle /*idle*/, const Request& /*asked*/) { return ".kind = WEFT_IDLE"; }
  static std::string fields(const request::Receive& /*receive*/, const Request& /*asked*/) {
    return ".kind = WEFT_RECEIVE";
  }

  std::string fields(const request::Send& send, const Request& asked) {
    const auto port = std::ranges::find(program_.outputs, send.array, &ir::Output::array) - program_.outputs.begin();
    return fmt::format(".kind = WEFT_SEND{}, .output = {}, .type = {}",
                       arguments(asked, std::vector(asked.arguments.size(), DType::int64)), port,
                       c_type(program_[send.array].type));
  }

  std::string fields(const request::Report& report, const Request& asked) {
    std::vector<DType> types;
    for (const ir::Expr detail : report.check.details) types.push_back(program_.graph[detail].type);
    return fmt::format(".kind = {}{}, .message = {}", ir::stops_run(report.check.severity) ? "WEFT_FAIL" : "WEFT_WARN",
                       arguments(asked, types), c_string(report.check.message));
  }

  std::string fields(const request::Maths& maths, const Request& asked) {
    const auto [op, from, to] = maths.operation;
    const std::string name = fmt::format("function{}", &asked - design_.code.requests.data());
    const std::string_view narrow = from == DType::float32 ? "(float)" : "";
    definitions_ += fmt::format("static double {0}(double a, double b) {{ return (void)b, {1}{2}({3}a{4}); }}\n", name,
                                op == ir::Op::rem ? "fmod" : ir::info(op).name, narrow.empty() ? "" : "f", narrow,
                                asked.arguments.size() > 1 ? fmt::format(", {}b", narrow) : "");
    return fmt::format(".kind = WEFT_MATHS{}, .function = {}, .reply = {}",
                       arguments(asked, std::vector(asked.arguments.size(), from)), name, asked.replies[0]);
  }

  template <class Other>
  static std::string fields(const Other& /*other*/, const Request& /*asked*/) {
    refuse("the program factorises a matrix, which takes LAPACK; an export's host library has only libm");
  }

  const Design& design_;
  const ir::Program& program_;
  std::string definitions_;
};

std::string write_sample(const ir::Program& program, const std::string& name, const Sample& sample) {
  Blanks blanks{{"name", name}, {"parameters", ""}, {"inputs", ""}};
  std::size_t arrays = 0;
  const auto array = [&](const Buffer& elements) {
    const std::string data = fmt::format("array{}", arrays++);
    blanks["definitions"] += c_bytes(data, elements);
    Extents extents = elements.extents();
    if (is_complex(elements.dtype())) extents.push_back(2);
    return fmt::format("{{{}, {{{}}}}}", data, fmt::join(extents, ", "));
  };
  for (const Buffer& input : sample.inputs) blanks["inputs"] += array(input) + ", ";
  for (const auto& [which, bits] : sample.parameters) {
    const DType type = program.variables[slot(which)].type;
    blanks["parameters"] +=
        fmt::format("{{{}, {}, static_cast<int64_t>({:#x}u)}}, ", c_string(ir::variable_name(program, slot(which))),
                    is_float(type) ? fmt::format("std::strtod(\"{}\", nullptr)",
                                                 ir::from_bits<double>(ir::convert(bits, type, DType::float64)))
                                   : "0",
                    is_float(type) ? 0 : bits);
  }
  for (std::size_t k = 0; const ir::Output& output : program.outputs) {
    const std::string own = array(sample.outputs[k++]);
    blanks["outputs"] += fmt::format("{{{}, {}, {}, {}}}, ", c_string(output.name), c_type(program[output.array].type),
                                     program[output.array].shape.size(), own);
  }
  blanks.insert({{"parameterCount", std::to_string(sample.parameters.size())},
                 {"outputCount", std::to_string(program.outputs.size())}});
  return fill(sample_form, blanks);
}

}  // namespace

std::vector<SourceFile> write_host(const Design& design, const std::string& name, const Sample& sample) {
  std::vector<SourceFile> files{{"host/" + name + "_design.h", fill(header_form, {{"name", name}})},
                                {"host/" + name + "_design.c", TableWriter(design).write(name)},
                                {"bench/sample.h", write_sample(design.program, name, sample)}};
  for (const auto& [file, text] : embedded_files)
    files.push_back({(file.starts_with("bench") ? "bench/" : "host/") + std::string(file), std::string(text)});
  return files;
}

}  // namespace weft::fpga
