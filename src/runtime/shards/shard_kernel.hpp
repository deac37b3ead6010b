// A plan's kernels as sharded runs keep them, with the ways in which each can be taken apart.
#pragma once

#include <map>

#include "runtime/ranges/part_program.hpp"
#include "runtime/shards/local_device.hpp"

namespace weft::runtime {

struct Sharding;

struct ShardKernel {
  /// The program for one way to cut it.
  struct Variant {
    explicit Variant(PartProgram from) : part(std::move(from)), code(part.program) {}

    PartProgram part;
    LocalProgram code;
    std::optional<LocalProgram> copying{};  // Of an update: the same, into a copy of the base.
  };

  /// The kernel reads `table` at the row-major `offsets`, and does no more.
  struct Lookup {
    ir::ArrayId table;
    ir::ArrayId offsets;
  };

  compiler::Kernel kernel;  // An Update always has stages.
  std::optional<Lookup> lookup{};
  /// Simpler kernels that together do the same: one for each stage or, of one stage, its gathers and the rest. All
  /// results but those of the last are temporary.
  std::vector<ShardKernel> steps{};
  std::vector<ir::ArrayId> reads{};
  std::vector<ir::ArrayId> tables{};       // The arrays that it gathers from.
  std::vector<ir::VariableId> geometry{};  // The variables that decide its sizes, its cost and what it reads.

  std::map<std::pair<std::vector<int>, std::set<std::size_t>>, Variant> variants{};  // By axes and clamped operands.
  std::map<std::string, LocalProgram> helpers{};  // The programs of a collective that goes across ranks.
  std::shared_ptr<Sharding> latest{};
};

/// One for each of the plan's kernels. It adds arrays to the plan's program.
std::vector<ShardKernel> make_shard_kernels(compiler::Plan& plan);

/// For a Partitioner. It is 0 unless the plan has stencils, and nothing that needs whole rows.
double bar_for_two_axes(const compiler::Plan& plan);

}  // namespace weft::runtime
