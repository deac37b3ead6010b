#include "backends/fpga/export/test_vectors.hpp"

#include <algorithm>
#include <random>

#include "backends/fpga/codegen/host.hpp"
#include "backends/fpga/codegen/legalise.hpp"
#include "base/errors.hpp"
#include "ir/guard.hpp"
#include "runtime/compiled_plan.hpp"

namespace weft::fpga {
namespace {

using ir::Point;
using Recording = std::map<const Part*, Vectors>;

constexpr std::int64_t max_elements = 512;
constexpr std::int64_t made_up_extent = 48;
constexpr std::int64_t max_sample_iterations = 1 << 20;

// Small whole numbers make valid positions and codes in most programs.
std::vector<Argument> made_up_inputs(const ir::Program& program) {
  std::mt19937 random;
  std::vector<Argument> arguments;
  for (const ir::ArrayId array : ir::inputs_of(program)) {
    const auto& input = std::get<ir::Input>(program.definition_of(array).operation);
    const auto [type, shape] = ir::port_type(program[array], input.is_complex);
    Extents extents;
    for (const ir::Expr extent : shape) extents.push_back(program.graph.as_integer(extent).value_or(made_up_extent));
    const Buffer buffer(type, extents);
    const DType part = part_of(type);
    for (std::int64_t k = 0; k < buffer.size() * (is_complex(type) ? 2 : 1); ++k) {
      const double value = static_cast<double>(random()) * 0x1p-30;
      ir::write_element(
          part, buffer.mutable_data(), k,
          ir::convert(ir::to_bits(part == DType::boolean ? std::trunc(value / 2) : value), DType::float64, part));
    }
    arguments.emplace_back(input.name, buffer);
  }
  return arguments;
}

Point clipped(const Core& core, Point box) {
  const auto length = [&](std::size_t axis) { return box[axis]; };
  for (;;) {
    double count = 1;
    for (const std::size_t axis : core.axes) count *= static_cast<double>(box[axis]);
    if (count <= max_elements) return box;
    std::int64_t& longest = box[std::ranges::max(core.axes, {}, length)];
    longest = (longest + 1) / 2;
  }
}

// The sign and the payload of a NaN are not defined.
ir::Bits bits_that_count(DType type, ir::Bits value) {
  if (ir::evaluate(ir::Op::ne, type, value, value) == 0) return ~ir::Bits{0};
  return ir::highest(type) | ir::highest(type) >> 1;  // The exponent, and the bit that makes it quiet.
}

class Recorder final : public runtime::HostCode {
 public:
  Recorder(const Design& design, bool is_made_up, Recording& recording)
      : design_(design), is_made_up_(is_made_up), host_(design, Host::Share::all, {}), recording_(recording) {}

  void launch(std::size_t kernel, const ir::Frame& frame) const override {
    ir::Frame own = frame;
    if (is_made_up_) own.max_iterations = max_sample_iterations;
    Arrays arrays(design_.program, own);
    for (const Part& part : design_.parts[kernel]) {
      const std::optional<Point> box = part.core ? arrays.box_of(*part.core) : std::nullopt;
      if (box && !recording_.contains(&part)) recording_.emplace(&part, record(*part.core, arrays, *box));
      host_.run(part, arrays);
    }
  }

  std::size_t compiled() const override { return 0; }
  std::optional<std::string> listing(std::string_view /*form*/) const override { return std::nullopt; }

 private:
  // The CPU's rsqrt and maths functions round unlike the core's, so the expected values come from the interpreter.
  Vectors record(const Core& core, Arrays& arrays, const Point& whole) const {
    const Point box = clipped(core, whole);
    Vectors vectors{traffic_for(design_.program, core, arrays.frame(), box), {}};
    vectors.mask = vectors.traffic.output;

    ir::Graph graph = design_.program.graph;
    const auto interpreter_of = [&](const compiler::Stage& stage) {
      return ir::Interpreter(graph, with_safe_loads(graph, legalise(graph, stage.values)));
    };
    std::vector<ir::Bits> registers;
    for (const compiler::Stage& stage : std::span(core.stages).first(core.stages.size() - 1)) {
      arrays.provide(stage.results);
      const ir::Interpreter interpreter = interpreter_of(stage);
      for_each_position(stage.shape.size(), {}, arrays.frame()[stage.results[0]].extents, [&](const Point& position) {
        for (auto result = stage.results.begin();
             const ir::Bits value : interpreter.run(arrays.frame(), position, registers)) {
          ir::write_element(design_.program[*result].type, arrays.element(*result, position), 0, value);
          ++result;
        }
      });
    }
    const ir::Interpreter last = interpreter_of(core.stages.back());
    // Made-up inputs may cause an endless loop. Only the interpreter honours `max_iterations`, so it runs them first.
    if (is_made_up_ && ir::may_never_end(graph, core.stages.back().values))
      for_each_position(core.stages.back().shape.size(), {}, whole,
                        [&](const Point& position) { last.run(arrays.frame(), position, registers); });
    for_each_output(core, box, [&](const Point& position, std::size_t result, std::size_t offset) {
      const DType type = design_.program[core.stages.back().results[result]].type;
      const ir::Bits value = last.run(arrays.frame(), position, registers)[result];
      ir::write_element(type, &vectors.traffic.output.bytes[offset], 0, value);
      ir::write_element(type, &vectors.mask.bytes[offset], 0, bits_that_count(type, value));
    });
    return vectors;
  }

  const Design& design_;
  bool is_made_up_;
  Host host_;
  Recording& recording_;
};

// Stands in for the FPGA during one plan, and records each core's traffic.
class RecordingDevice final : public runtime::Device {
 public:
  explicit RecordingDevice(std::unique_ptr<Recorder> recorder) : recorder_(std::move(recorder)) {}

  std::string describe() const override { return "the processor, in place of an FPGA"; }
  compiler::Machine machine() const override { return fpga::machine(); }
  std::unique_ptr<runtime::Code> compile(const compiler::Plan& /*plan*/) override { return std::move(recorder_); }

 private:
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace

Recording test_vectors(const compiler::Plan& plan, const Design& design, std::span<const Argument> sample) {
  Recording recording;
  const std::vector<Argument> made_up = sample.empty() ? made_up_inputs(plan.program) : std::vector<Argument>();
  const runtime::CompiledPlan compiled(
      plan, std::make_shared<RecordingDevice>(std::make_unique<Recorder>(design, !made_up.empty(), recording)));
  try {
    compiled.run(sample.empty() ? made_up : sample);
  } catch (const Error& error) {
    if (made_up.empty()) throw;
    refuse("the test bench needs sample inputs, since those made up for it will not do: {}", error.what());
  }
  return recording;
}

}  // namespace weft::fpga
