// A merge sort whose passes run on a core. In a pass, each element finds by binary search how many of the other run's
// come before it, and so its own place in the merged run. No element waits for another.
#include <array>

#include "backends/fpga/design/collectives.hpp"

namespace weft::fpga {
namespace {

// Rows of elements in order, and where in its row each was.
struct Sorted {
  ir::ArrayId keys;
  ir::ArrayId positions;
};

Value sorts_before(Value a, Value b) { return (a < b) | (unequal(b, b) & equal(a, a)); }

class MergeSort {
 public:
  // With `owners`, an element comes before all of a later owner.
  MergeSort(Launcher& launcher, ir::ArrayId source, std::optional<ir::ArrayId> owners)
      : launcher_(launcher), code_(launcher.code), source_(source), owners_(owners) {}

  Sorted run() {
    Storage& storage = launcher_.storage;
    const ir::Shape whole = storage.shape_of(source_);
    length_ = code_.value(whole.back());
    const ir::Shape shape{code_.product(std::span(whole).first(whole.size() - 1)), length_};
    const auto pair = [&] {
      return Sorted{storage.scratch(storage.type_of(source_), shape), storage.scratch(DType::int64, shape)};
    };
    const Sorted from = pair();
    const Sorted to = pair();
    const ir::ArrayId rows = code_.declare(storage.type_of(source_), shape, code_.address_of(source_));
    launcher_.write(shape, writes(from, code_.index(1), launcher_.same_place(rows), code_.index(1)),
                    {{from.keys, from.positions}});

    const Value level = code_.hold(code_.number(0));
    code_.repeat_while((code_.number(1) << level) < length_, [&] {
      launcher_.write(shape,
                      writes(to, merged_place(from.keys, level), launcher_.same_place(from.keys),
                             launcher_.same_place(from.positions)),
                      {{to.keys, to.positions}});
      storage.hand_over(std::array{from.keys, from.positions, to.keys, to.positions},
                        std::array{to.keys, to.positions, from.keys, from.positions});
      code_.assign(level, level + 1);
    });
    return from;
  }

 private:
  Assembler::Exprs writes(Sorted to, Value place, Value key, Value position) const {
    const std::array<ir::Expr, 2> at{row(to.keys), place};
    return {code_.truth(true), launcher_.address_in(to.keys, at),      key,
            code_.truth(true), launcher_.address_in(to.positions, at), position};
  }

  ir::Expr row(ir::ArrayId rows) const { return code_.program().identity(launcher_.storage.shape_of(rows))[0]; }

  // The runs have 2^level elements. Of two equal ones, that of the left run comes first.
  Value merged_place(ir::ArrayId keys, Value level) const {
    ir::Program& program = code_.program();
    const Value width = code_.number(1) << level;
    const Value own = code_.index(1);
    const Value other_start = (own & (code_.number(0) - width)) ^ width;
    const Value is_left = equal(own & width, 0);
    const auto comes_before = [&](Value a, Value b) {
      const auto key = [&](Value at) { return code_.value(program.load(keys, {row(keys), at})); };
      if (!owners_) return sorts_before(key(a), key(b));
      const auto owner = [&](Value at) { return code_.value(program.load(*owners_, {at})); };
      return (owner(a) < owner(b)) | (equal(owner(a), owner(b)) & sorts_before(key(a), key(b)));
    };

    const ir::Expr counter = program.graph.counter(level + 1);
    const Value count = code_.value(program.graph.carried(counter, 0, DType::int64));
    const Value trial = count + (width >> counter);
    const Value other = other_start + trial - 1;
    const Value is_passed =
        (trial <= width) & (other < length_) & choice(is_left, comes_before(other, own), ~comes_before(own, other));
    const ir::Expr passed = program.graph.loop(counter, std::array{code_.number(0).expr},
                                               std::array{choice(is_passed, trial, count).expr})[0];
    return (own & ~width) + passed;
  }

  Launcher& launcher_;
  Assembler& code_;
  ir::ArrayId source_;
  std::optional<ir::ArrayId> owners_;
  Value length_{};
};

}  // namespace

void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Sort& sort) {
  const Sorted sorted = MergeSort(launcher, sort.source, {}).run();
  const ir::ArrayId rows = sort.gives_positions ? sorted.positions : sorted.keys;
  const ir::ArrayId result = kernel.results[0];
  launcher.storage.provide(result);
  launcher.copy(result, launcher.code.address_of(result), launcher.code.address_of(rows),
                launcher.storage.count_of(result));
}

// A NaN sorts last.
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::NthElement& nth) {
  Assembler& code = launcher.code;
  const ir::Shape shape = launcher.storage.shape_of(nth.source);
  const ir::ArrayId rows = code.declare(launcher.storage.type_of(nth.source), shape,
                                        code.address_of(MergeSort(launcher, nth.source, {}).run().keys));
  const Value last = code.value(shape.back()) - 1;
  const auto at = [&](Value rank) {
    std::vector<ir::Expr> position = code.program().identity(shape);
    position.back() = rank;
    return code.value(code.program().load(rows, position));
  };
  compiler::Stage stage{{shape.begin(), shape.end() - 1}, kernel.results};
  for (const std::int64_t k : {0, 1}) {
    const Value chosen = at(lesser(greater(code.value(nth.rank), -k), last - k) + k);
    stage.values.push_back(choice(last >= 0, choice(equal(at(last), at(last)), chosen, at(last)), 0));
  }
  launcher.compute({&stage, 1});
}

ir::ArrayId order_within_segments(Launcher& launcher, ir::ArrayId source, ir::ArrayId owners) {
  return MergeSort(launcher, source, owners).run().positions;
}

}  // namespace weft::fpga
