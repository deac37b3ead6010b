// The sequencer's code that computes stages: on cores, or by itself where they are small.
#pragma once

#include <map>
#include <string>

#include "backends/fpga/design/storage.hpp"

namespace weft::fpga {

/// What becomes of a kernel's last stage, whose values are then writes (see `make_core`).
struct Ending {
  std::vector<ir::ArrayId> results;  // For the description.
  Sink sink = Sink::memory;
  Assembler::Exprs sink_arguments{};  // From the first: the scanner's modes, and then a reducer's three.
  std::optional<Rows> rows{};         // On a ring: those to do here, and how far they may lie outside the own ones.
  std::optional<ir::Expr> overhang{};
};

class Launcher {
 public:
  Launcher(Assembler& assembler, Storage& arrays, Design& design) : code(assembler), storage(arrays), design_(design) {}

  /// Gives the last stage's results memory, and computes them.
  void compute(std::span<const compiler::Stage> stages) { run(stages, std::nullopt); }
  void compute(ir::ArrayId result, ir::Expr value);
  /// The stages before the last that are not in its core are stored.
  void write(std::span<const compiler::Stage> stages, const Ending& ending) { run(stages, ending); }
  void write(const ir::Shape& shape, const Assembler::Exprs& writes, const Ending& ending);
  /// Copies the elements that lie there, valid or not.
  void copy(ir::ArrayId named, Value to, Value from, Value count);

  /// A load of the array at the stage's own position.
  Value same_place(ir::ArrayId array) const;
  /// The address of its element at that position.
  Value address_in(ir::ArrayId array, std::span<const ir::Expr> position) const;

  /// Why the sequencer computes the stage, or "" if a core does.
  std::string reason_for_sequencer(const compiler::Stage& stage) const;
  void note_routine(std::vector<ir::ArrayId> results, std::string reason);
  /// Names the parts since the last call.
  void label_parts(const std::string& label);

  Assembler& code;
  Storage& storage;

 private:
  void run(std::span<const compiler::Stage> stages, const std::optional<Ending>& ending);
  Ending store_results(Chain& chain);
  void share_operands(const Chain& chain, const Ending& ending);
  void run_on_sequencer(const compiler::Stage& stage, std::vector<ir::Expr> position = {});
  void run_on_core(Chain chain, const Ending& ending);
  void check_limits(const Core& core, const ir::Shape& shape);

  Design& design_;
  std::map<std::string, std::size_t> modules_;  // By their text.
  std::size_t labelled_ = 0;
};

}  // namespace weft::fpga
