// The sequencer's code that manages arrays: their room in the memory, and their ways to the host and round the ring.
//
// An array owns a block of the memory, which it keeps until it needs a larger one. Blocks change hands by swaps and are
// never freed, so a loop whose sizes stay the same allocates only in its first two iterations.
//
// On a ring, every FPGA has room for all rows of an array, and owns an equal part of them. It knows how many rows on
// either side of that part are valid too.
#pragma once

#include <map>
#include <set>

#include "backends/fpga/design/assembler.hpp"
#include "backends/fpga/design/design.hpp"

namespace weft::fpga {

class Storage {
 public:
  using Arrays = std::span<const ir::ArrayId>;

  Storage(Assembler& code, Design& design);

  ir::Shape shape_of(ir::ArrayId array) const { return design_.program[array].shape; }
  DType type_of(ir::ArrayId array) const { return design_.program[array].type; }
  Value count_of(ir::ArrayId array) const { return code_.product(shape_of(array)); }
  Assembler::Exprs extents_of(Arrays arrays) const;

  /// Gives the array room, with no contents. It starts `skew` words into its block, which picks its first bank.
  void provide(ir::ArrayId array, std::int64_t skew = 0);
  /// A new array with room, which lasts until `end_step`.
  ir::ArrayId scratch(DType type, const ir::Shape& shape);
  /// Gives it room for `count` elements. The address changes unless it has that already.
  void reserve(ir::ArrayId array, Value count, std::int64_t skew = 0);
  /// Each of `to` takes over the memory and the extents of the array beside it in `from`, all at once.
  void hand_over(Arrays to, Arrays from);
  /// Lets later arrays of their shapes take the blocks of these, and of the scratch arrays.
  void end_step(Arrays last_uses);
  /// What a block of steps releases may still be needed on another path.
  void within_block(const Assembler::Body& body);

  void receive(Arrays arrays);
  /// For an array that a loop carries, which may be split again later.
  void receive_again(ir::ArrayId array);
  void send(ir::ArrayId array);

  bool is_on_ring() const { return design_.chip.ring > 1; }
  Rows own_rows(ir::Expr extent) const;
  void set_only_own_rows_valid(ir::ArrayId array);
  /// `to` becomes as valid as `from` is.
  void copy_validity(ir::ArrayId to, ir::ArrayId from);
  /// Makes that many rows valid on either side of the own ones, or else all.
  void share(ir::ArrayId array, std::optional<ir::Expr> halo = {});

  /// The code that starts a run with an empty memory. Write it last.
  void clear();

 private:
  struct Block {
    Value capacity;
    Value valid;  // On a ring.
  };

  const Block& block_of(ir::ArrayId array);
  void swap(Arrays to, Arrays from);
  void transfer(Unit unit, ir::ArrayId array);
  void pass_round(ir::ArrayId array, Value rows, bool is_forwards);

  Assembler& code_;
  Design& design_;
  Value top_;
  Value place_;
  std::map<ir::ArrayId, Block> blocks_;
  std::vector<ir::ArrayId> released_;
  std::vector<ir::ArrayId> scratch_;
  std::set<ir::ArrayId> never_split_;
};

}  // namespace weft::fpga
