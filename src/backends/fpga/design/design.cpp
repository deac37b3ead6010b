// The plan's steps as the sequencer's code. It does on the chip what the runtime's Executor does on a host.
#include "backends/fpga/design/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backends/fpga/design/collectives.hpp"
#include "base/errors.hpp"

namespace weft::fpga {
namespace {

using compiler::Step;

bool is_given(const ir::Definition& definition) {
  return std::holds_alternative<ir::Input>(definition.operation) ||
         std::holds_alternative<ir::Constant>(definition.operation);
}

class StepWriter {
 public:
  StepWriter(const compiler::Plan& plan, Design& design, Probes probes)
      : plan_(plan),
        design_(design),
        code_(design.program, design.code),
        storage_(code_, design),
        launcher_(code_, storage_, design) {
    if (probes == Probes::none) return;
    design.is_visited = design.program.variable_of(code_.variable(DType::boolean));
    design.is_traced = design.program.variable_of(code_.variable(DType::boolean));
  }

  // Which arrays are needed is known last, so the start of a run is written after its steps.
  void write() {
    code_.ask({request::Idle{}});
    const std::size_t to_start = code_.jump();
    write(plan_.steps);
    for (const ir::Output& output : plan_.program.outputs) storage_.send(output.array);
    for (const std::optional<ir::VariableId> flag : {design_.is_visited, design_.is_traced}) {
      if (flag) code_.assign(variable(*flag), code_.truth(false));
    }
    code_.jump_to(0);

    std::vector<ir::ArrayId>& given = design_.given;
    for (const ir::Definition& definition : plan_.program.definitions) {
      if (is_given(definition) && code_.is_addressed(definition.results[0])) given.push_back(definition.results[0]);
    }
    const std::size_t receiving = design_.code.instructions.size();
    storage_.within_block([&] { storage_.receive(given); });
    code_.jump_to(to_start + 1);
    code_.land(to_start);
    storage_.clear();
    code_.jump_to(receiving);
    design_.word_bits = code_.word_bits();
  }

 private:
  Value variable(ir::VariableId id) const {
    return code_.value(design_.program.graph.variable(id, design_.program.variables[slot(id)].type));
  }

  void write(std::span<const Step> steps) {
    for (const Step& step : steps) {
      if (!compiler::expressions_of(step).empty()) {
        for (const ir::ArrayId array : step.reads) storage_.share(array);
      }
      std::visit([&](const auto& action) { write(action); }, step.action);
      storage_.end_step(step.last_uses);
    }
  }

  void write(const compiler::Block& block, std::span<const ir::ArrayId> results) {
    storage_.within_block([&] { write(block.steps); });
    storage_.hand_over(results, block.yields);
  }

  void write(const compiler::Launch& launch) {
    const compiler::Kernel& kernel = plan_.kernels[launch.kernel];
    std::visit(ir::Overloaded{
                   [&](std::monostate) { launcher_.compute(kernel.stages); },
                   [&](const ir::Reduce& reduce) { lower(launcher_, kernel, reduce); },
                   [&](const ir::Update& update) { lower(launcher_, kernel, update); },
                   [](const ir::Fourier&) { refuse("an FPGA core has no Fourier transform"); },
                   [](const ir::Native& native) { refuse("{}, so it cannot become an FPGA core", native.reason); },
                   [](const ir::Contract&) { bug("an FPGA is given a contraction"); },
                   [&](const auto& collective) {
                     for (const ir::ArrayId source : compiler::sources_of(kernel)) storage_.share(source);
                     lower(launcher_, kernel, collective);
                   },
               },
               kernel.collective);
    launcher_.label_parts(fmt::format("k{}", launch.kernel));
  }

  // What the host has given is a copy already, so its only reader can have it.
  bool is_spare(const compiler::Copy& copy) const {
    const auto reads_it = [&](const Step& step) { return std::ranges::count(step.reads, copy.from) > 0; };
    const auto reader = std::ranges::find_if(plan_.steps, reads_it);
    return is_given(plan_.program.definition_of(copy.from)) && std::ranges::count_if(plan_.steps, reads_it) == 1 &&
           std::get_if<compiler::Copy>(&reader->action) == &copy;
  }

  void write(const compiler::Copy& copy) {
    if (is_spare(copy)) return storage_.hand_over({&copy.to, 1}, {&copy.from, 1});
    storage_.provide(copy.to);
    launcher_.copy(copy.to, code_.address_of(copy.to), code_.address_of(copy.from), storage_.count_of(copy.to));
    storage_.copy_validity(copy.to, copy.from);
    launcher_.label_parts(fmt::format("copy{}", copies_++));
  }

  void write(const compiler::Append& append) {
    storage_.share(append.rows);
    const Value address = code_.address_of(append.onto);
    const Value old_address = code_.hold(address);
    const Value used = code_.hold(storage_.count_of(append.onto));
    storage_.reserve(append.onto, used + storage_.count_of(append.rows));
    launcher_.copy(append.onto, address, old_address, choice(unequal(address, old_address), used, 0));
    launcher_.copy(append.onto, address + used, code_.address_of(append.rows), storage_.count_of(append.rows));
    const Value length = code_.value(storage_.shape_of(append.onto)[0]);
    code_.assign(length, length + storage_.shape_of(append.rows)[0]);
    launcher_.label_parts(fmt::format("copy{}", copies_++));
  }

  void write(const compiler::Factorise& step) {
    storage_.send(step.source);
    code_.ask({request::Factorise{step}}, storage_.extents_of(step.results));
    storage_.receive(step.results);
  }

  void write(const ir::Let& let) { code_.assign(variable(let.variable), let.value); }
  void write(const compiler::Check& check) { code_.check(check); }

  void write(const compiler::Branch& branch) {
    code_.when(
        branch.condition, [&] { write(branch.arms[0], branch.results); },
        [&] { write(branch.arms[1], branch.results); });
  }

  void write(const compiler::Loop& loop) {
    storage_.hand_over(loop.carried, loop.initial);
    for (const ir::ArrayId array : loop.joined) {
      code_.assign(storage_.shape_of(array)[0], code_.number(0));
      storage_.provide(array);
    }
    const bool is_nested = std::exchange(is_in_loop_, true);
    const Value count = code_.hold(greater(code_.value(loop.count), 0));
    const Value done = code_.hold(code_.number(0));
    const Value has_stopped = code_.hold(code_.truth(false));
    const Value next_visit = code_.hold(code_.number(0));
    const Value goes_on = (done < count) & ~has_stopped;

    const std::size_t head = design_.code.instructions.size();
    if (design_.is_visited && !is_nested) {
      code_.when(variable(*design_.is_visited), [&] {
        code_.when(~goes_on | (done >= next_visit), [&] { visit(loop, count, {done, has_stopped, next_visit}); });
      });
    }
    code_.when(goes_on, [&] {
      code_.assign(variable(loop.index), done);
      write(loop.body, loop.carried);
      code_.assign_all({has_stopped, done}, {loop.stop, done + 1});
      code_.jump_to(head);
    });
    is_in_loop_ = is_nested;
    storage_.hand_over(loop.results, loop.carried);
  }

  void visit(const compiler::Loop& loop, Value count, Assembler::Exprs replies) {
    std::vector<ir::ArrayId> arrays = loop.carried;
    arrays.insert(arrays.end(), loop.joined.begin(), loop.joined.end());
    Assembler::Exprs arguments = storage_.extents_of(arrays);
    arguments.insert(arguments.begin(), count);
    const Value action = code_.hold(code_.number(1));
    replies.push_back(action);
    const std::vector<Exchange> of_the_steps = design_.exchanges;
    code_.repeat_while(unequal(action, 0), [&] {
      code_.ask({request::Visit{&loop, arrays}}, arguments, replies);
      for (std::int64_t k = 0; k < std::ssize(arrays); ++k) {
        code_.when(equal(action, 1 + k), [&] { storage_.send(arrays[k]); });
        code_.when(equal(action, -1 - k), [&] { storage_.receive_again(arrays[k]); });
      }
    });
    design_.exchanges = of_the_steps;
  }

  const compiler::Plan& plan_;
  Design& design_;
  Assembler code_;
  Storage storage_;
  Launcher launcher_;
  bool is_in_loop_ = false;
  std::size_t copies_ = 0;
};

}  // namespace

// Taps hold lines, not tiles, so local memory is no limit. Giving a size makes the planner stage only those arrays that
// can follow the scan.
compiler::Machine machine() { return {.local_bytes = std::int64_t{1} << 30, .fuses_updates = true}; }

Design make_design(const compiler::Plan& plan, const Chip& chip, Probes probes) {
  constexpr std::size_t max_instructions = 1 << 20;
  Design design{plan.program, chip};
  StepWriter(plan, design, probes).write();
  if (design.code.instructions.size() > max_instructions)
    refuse("the program's steps take {} instructions, which is too many for an FPGA", design.code.instructions.size());
  return design;
}

}  // namespace weft::fpga
