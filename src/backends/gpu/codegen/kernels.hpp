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
void write(const ir::Segmented& segmented, Script& script);
void write(const ir::Fourier& fourier, Script& script);
void write(const ir::Contract& contract, Script& script);
void write(const ir::Native& native, Script& script);

/// For a kernel of Maps that is cheap and reads each array at the element's own place. Gives whether it was one.
bool write_stream(Script& script);
/// For a scatter whose bits do not depend on its order. Gives whether it was one.
bool write_with_atomics(const ir::Scatter& scatter, Script& script);

/// Sets `begin` and `end` to the bounds of segment `output`, of `offsets` into `length` elements.
constexpr std::string_view segment_range = R"(begin = (idx)MIN((u64)offsets[output], (u64)length);
  end = (idx)MIN((u64)offsets[output + 1], (u64)length);)";
void reduce_segments(const ir::Segmented& segmented, Script& script);

inline void write_zeros(Script& script, ir::ArrayId array, const Size& count) {
  script.for_each(count, {{{"result", array}}, {}, {}}, "result[w] = 0;");
}

/// The running sums of each row of integers.
void sum_rows(Script& script, ir::ArrayId source, ir::ArrayId result, const Size& rows, const Size& length);

/// How partial results are held and joined: $P is their type, $identity the first, and `$join` joins `x` into `total`.
/// `$inOrder` is the value of an earlier `a` joined with a later `b`, for a scan, in which the later of two zeros wins.
/// `$toTotal(element)` and `$toResult(total)` convert.
struct Accumulator {
  Accumulator(const Dialect& dialect, ir::Reduction kind, DType element, DType result);

  DType type;
  Blanks blanks;
};

}  // namespace weft::gpu
