// How the function of a loop nest is called.
#pragma once

#include "backends/cpu/codegen/signature.hpp"
#include "compiler/loop_nest.hpp"

namespace weft::cpu {

/// The places in the arguments of a nest's function, which is a StageFunction. After the fixed ones come the lists
/// below.
struct NestSignature {
  enum Fixed : std::uint8_t {
    begin,
    end,
    stopped,    // Where to write 1 if the loop stops itself.
    cancelled,  // A byte that another thread may set, which ends the nest. Inner loops that may be long look at it.
    host,       // The first argument of the two functions that follow.
    reserve,    // `std::byte* (void* host, int64 buffer, int64 count)`. Null ends the nest.
    report,     // `void (void* host, int64 check, const ir::Bits* details)`.
    fixed_count,
  };

  struct Reducer {
    ir::Reduction kind;
    DType type;
    bool has_factors;
  };

  std::vector<ir::ArrayId> arrays;        // Those of the frame, as addresses.
  std::vector<ir::VariableId> variables;  // Those of the frame.
  std::vector<Reducer> reducers;          // Each is a RowReducer.
  std::vector<DType> buffers;             // Not arguments: the types of the buffers that `reserve` is asked for.
};

}  // namespace weft::cpu
