#include "backends/fpga/sim/host.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "backends/fpga/codegen/operators.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "runtime/autonomous.hpp"
#include "runtime/lapack.hpp"
#include "runtime/loop_hook.hpp"

namespace weft::fpga {
namespace {

// As in verilog/weft_registers.v.
constexpr std::uint32_t control_address = 0;
constexpr std::uint32_t request_mask = 0x7fff'ffff;
constexpr std::uint32_t address_of_register(RegisterId place) { return 8 + 8 * place; }

void append_line(const std::string& file, const char* variable, const std::string& line) {
  if (!(std::ofstream(file, std::ios::app) << line << '\n' << std::flush))
    fail("cannot write to {}, which {} names", file, variable);
}

// The FPGAs of a ring all make the same requests in the same order. So the host reads the first, and answers all.
class Host final : private runtime::LoopArrays {
 public:
  Host(Boards& boards, const Design& design, const Settings& settings, runtime::ArrayStore& arrays,
       const runtime::Observers& observers)
      : boards_(boards), design_(design), settings_(settings), arrays_(arrays), observers_(observers) {}

  std::vector<std::string> run() {
    set_variables();
    for (const ir::ArrayId array : design_.given) {
      const std::span<const std::int64_t> extents = arrays_.extents_of(array);
      on_host_[array] = Buffer::view(type_of(array), {extents.begin(), extents.end()},
                                     static_cast<void*>(arrays_.frame()[array].data));
    }
    go_on();
    serve_until<request::Idle>();
    for (const ir::Output& output : design_.program.outputs) {
      const Buffer& elements = on_host_.at(output.array);
      std::ranges::copy(elements.extents(), arrays_.frame().arrays[slot(output.array)].extents.begin());
      arrays_.provide_memory(output.array);
      std::copy_n(elements.data(), elements.byte_size(), arrays_.frame()[output.array].data);
    }
    if (const auto& [cycles, bus_bytes, link_bytes] = boards_.totals(); settings_.totals)
      append_line(*settings_.totals, "WEFT_FPGA_TOTALS",
                  fmt::format("cycles {} bus {} links {}", cycles, bus_bytes, link_bytes));
    return std::move(warnings_);
  }

 private:
  DType type_of(ir::ArrayId array) const { return design_.program[array].type; }

  void set_variables() {
    for (const auto& [id, place] : design_.code.variables) {
      const ir::Variable& variable = design_.program.variables[slot(id)];
      if (variable.kind != ir::Variable::Kind::computed)
        set(place, lowest_bits(variable.type, arrays_.frame().variables[slot(id)]));
    }
    for (std::size_t board = 0; board < boards_.size() && design_.place; ++board)
      set(board, design_.code.variables.at(*design_.place), board);
    if (!observers_.hooks.empty()) set(design_.code.variables.at(design_.is_visited.value()), 1);
    if (settings_.log) set(design_.code.variables.at(design_.is_traced.value()), 1);
  }

  void set(std::size_t board, RegisterId place, ir::Bits value) {
    boards_.write(board, address_of_register(place), value);
    boards_.write(board, address_of_register(place) + 4, value >> 32);
  }
  void set(RegisterId place, ir::Bits value) {
    for (std::size_t board = 0; board < boards_.size(); ++board) set(board, place, value);
  }

  // As the IR holds it. The host knows the constants without asking.
  ir::Bits get(RegisterId place, DType type = DType::int64, std::size_t board = 0) const {
    const auto constant = design_.code.constants.find(place);
    ir::Bits bits =
        constant != design_.code.constants.end() ? constant->second : boards_.read(board, address_of_register(place));
    if (constant == design_.code.constants.end() && size_of(type) > 4)
      bits |= ir::Bits{boards_.read(board, address_of_register(place) + 4)} << 32;
    bits = lowest_bits(type, bits);
    return ir::read_element(type, reinterpret_cast<const std::byte*>(&bits), 0);
  }
  std::int64_t get_size(RegisterId place) const { return ir::from_bits<std::int64_t>(get(place)); }

  // Takes the array's extents from the front of the registers.
  Extents take_extents(ir::ArrayId array, std::span<const RegisterId>& places) const {
    Extents extents;
    for (; extents.size() < design_.program[array].shape.size(); places = places.subspan(1))
      extents.push_back(get_size(places[0]));
    return extents;
  }

  void go_on() {
    for (std::size_t board = 0; board < boards_.size(); ++board) boards_.write(board, control_address, 1);
  }

  template <class Awaited>
  void serve_until() {
    for (;;) {
      boards_.wait();
      const std::uint32_t status = boards_.read(0, control_address);
      for (std::size_t board = 1; board < boards_.size(); ++board) {
        if (boards_.read(board, control_address) != status) bug("the FPGAs of a ring make different requests");
      }
      const Request& asked = design_.code.requests.at(status & request_mask);
      if (std::holds_alternative<Awaited>(asked.what)) return;
      std::visit([&](const auto& what) { serve(what, asked); }, asked.what);
    }
  }

  static void serve(request::Idle /*idle*/, const Request& /*asked*/) {
    bug("an FPGA has ended in the middle of a loop");
  }

  void serve(const request::Receive& receive, const Request& /*asked*/) {
    go_on();
    for (const ir::ArrayId array : receive.arrays)
      boards_.stream_in({on_host_.at(array).data(), on_host_.at(array).byte_size()});
  }

  void serve(const request::Send& send, const Request& asked) {
    std::span<const RegisterId> places = asked.arguments;
    const Buffer& elements = on_host_[send.array] = Buffer(type_of(send.array), take_extents(send.array, places));
    go_on();
    boards_.stream_out({elements.mutable_data(), elements.byte_size()});
  }

  void serve(const request::Report& report, const Request& asked) {
    const ir::Graph& graph = design_.program.graph;
    std::vector<ir::Bits> details;
    for (const ir::Expr detail : report.check.details)
      details.push_back(get(asked.arguments[details.size()], graph[detail].type));
    runtime::report_check(graph, report.check, details, observers_.printer, warnings_);
    go_on();
  }

  void serve(const request::Maths& maths, const Request& asked) {
    const auto [op, from, to] = maths.operation;
    std::array<ir::Bits, 3> operands{};
    std::ranges::transform(asked.arguments, operands.begin(),
                           [&, type = from](RegisterId place) { return get(place, type); });
    set(asked.replies[0], ir::evaluate(op, from, to, operands));
    go_on();
  }

  void serve(const request::Factorise& factorise, const Request& asked) {
    std::span<const RegisterId> places = asked.arguments;
    std::vector<Buffer> results;
    for (const ir::ArrayId array : factorise.step.results)
      results.push_back(on_host_[array] = Buffer(type_of(array), take_extents(array, places)));
    runtime::factorise(factorise.step.kind, on_host_.at(factorise.step.source), results);
    go_on();
  }

  void serve(const request::Trace& trace, const Request& asked) {
    for (std::size_t board = 0; board < boards_.size(); ++board) {
      const ir::Bits counts = get(asked.arguments[1], DType::uint64, board);
      if (counts == 0) continue;
      append_line(settings_.log.value(), "WEFT_FPGA_LOG",
                  fmt::format("{} elements {} passes {} cycles {}", design_.parts[trace.part].label,
                              get(asked.arguments[0], DType::int64, board), counts >> 32, counts & 0xffff'ffff));
    }
    go_on();
  }

  void serve(const request::Visit& visit, const Request& asked) {
    visit_ = &asked;
    const std::vector<RegisterId>& replies = asked.replies;
    runtime::LoopState state{*visit.loop,
                             *this,
                             warnings_,
                             get_size(asked.arguments[0]),
                             get_size(replies[0]),
                             get(replies[1], DType::boolean) != 0};
    const std::int64_t most =
        get_size(replies[2]) == 0 ? enter_all(observers_.hooks, state) : visit_all(observers_.hooks, state);
    set(replies[0], state.done);
    set(replies[1], state.has_stopped ? 1 : 0);
    set(replies[2], state.done + std::max<std::int64_t>(std::min(most, state.count - state.done), 1));
    set(replies[3], 0);
    go_on();
  }

  // The arrays of the loop that is being visited.

  void act_on(ir::ArrayId array, std::int64_t direction) {
    const std::vector<ir::ArrayId>& arrays = std::get<request::Visit>(visit_->what).arrays;
    set(visit_->replies[3], direction * (1 + (std::ranges::find(arrays, array) - arrays.begin())));
    go_on();
    serve_until<request::Visit>();
  }

  const ir::Program& program() const override { return arrays_.program(); }

  Extents extents_of(ir::ArrayId array) const override {
    std::span places = std::span(visit_->arguments).subspan(1);
    for (const ir::ArrayId each : std::get<request::Visit>(visit_->what).arrays) {
      if (Extents extents = take_extents(each, places); each == array) return extents;
    }
    bug("a hook asks for an array that the loop does not carry");
  }

  Buffer contents_of(ir::ArrayId array) override {
    act_on(array, 1);
    return on_host_.at(array);
  }

  void write(ir::ArrayId array, const runtime::ArrayWriter& writer) override { writer.sink(contents_of(array)); }

  void read(ir::ArrayId array, const runtime::ArrayReader& reader) override {
    const Extents& given = reader.source.extents;
    const Extents own = extents_of(array);
    for (std::size_t axis = 0; axis < std::max(own.size(), given.size()); ++axis) {
      if (own.size() == given.size() && own[axis] == given[axis]) continue;
      const ir::Node* const extent =
          own.size() == given.size() ? &program().graph[program()[array].shape[axis]] : nullptr;
      if (extent == nullptr || extent->op != ir::Op::variable ||
          program().variables[extent->payload].kind != ir::Variable::Kind::computed)
        refuse("a loop carries an array of the shape {}, and is given {}", format_extents(own), format_extents(given));
      set(design_.code.variables.at(static_cast<ir::VariableId>(extent->payload)), given[axis]);
    }
    const Buffer& elements = on_host_[array] = Buffer(type_of(array), given);
    reader.source.read(0, {elements.mutable_data(), elements.byte_size()});
    act_on(array, -1);
  }

  std::uint64_t checksum(ir::ArrayId array) override {
    const Buffer elements = contents_of(array);
    return runtime::checksum_of(elements, runtime::whole_box(elements.extents()), elements.extents());
  }

  Boards& boards_;
  const Design& design_;
  const Settings& settings_;
  runtime::ArrayStore& arrays_;
  const runtime::Observers& observers_;
  std::map<ir::ArrayId, Buffer> on_host_;  // What is to be streamed in, and what has come out.
  const Request* visit_ = nullptr;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> run_on(Boards& boards, const Design& design, const Settings& settings,
                                runtime::ArrayStore& arrays, const runtime::Observers& observers) {
  if (observers.profile != nullptr) refuse("fpga-sim has no profile; WEFT_FPGA_LOG gives the cycles of each core");
  return Host(boards, design, settings, arrays, observers).run();
}

}  // namespace weft::fpga
