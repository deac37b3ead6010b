// Each kind of kernel. How one splits its work depends on the shapes alone, wherever it could change a bit.
#pragma once

#include "backends/gpu/codegen/script.hpp"

namespace weft::gpu {

void write(std::monostate no_collective, Script& script);
void write(const ir::Reduce& reduce, Script& script);
void write(const ir::Scatter& scatter, Script& script);
void write(const ir::Update& update, Script& script);
void write(const ir::UpdateAt& update, Script& script);
void write(const ir::Scan& scan, Script& script);
void write(const ir::Compact& compact, Script& script);
void write(const ir::Sort& sort, Script& script);
void write(const ir::NthElement& nth, Script& script);
void write(const ir::Fourier& fourier, Script& script);
void write(const ir::Native& native, Script& script);

struct Sorted {
  ir::ArrayId values;
  std::optional<ir::ArrayId> positions;
};

/// Sorts each row of the source's last axis into scratch arrays.
Sorted sort_rows(Script& script, ir::ArrayId source, bool with_positions);

/// How partial results are held and joined: $P is their type, $identity the first, and `$join` joins `x` into `total`.
/// `$addLater` and `$addEarlier` do so for a scan, in which the later of the two zeros wins.
/// `$toTotal(element)` and `$toResult(total)` convert.
struct Accumulator {
  Accumulator(const Script& script, ir::Reduction kind, DType element);

  DType type;
  Blanks blanks;
};

}  // namespace weft::gpu
