// The collective operations that take stored arrays whole. Each has a source file of its own. Wherever the split of
// their work could affect the result's bits, it depends on the shapes alone.
#pragma once

#include "backends/cpu/run/compiled_kernel.hpp"
#include "backends/cpu/run/workers.hpp"
#include "base/memory.hpp"

namespace weft::cpu {

/// One launch's arrays and threads.
struct WholeArrays {
  const CompiledKernel& compiled;
  const ir::Frame& frame;
  Workers& workers;

  DType type(ir::ArrayId array) const { return compiled.program[array].type; }
  std::size_t rank(ir::ArrayId array) const { return compiled.program[array].shape.size(); }
  std::int64_t size(ir::Expr expr) const { return ir::evaluate_size(compiled.program.graph, expr, frame); }

  /// The product of the extents of the axes [first, end).
  std::int64_t count(ir::ArrayId array, std::size_t first = 0, std::size_t end = 1) const {
    return element_count(DType::uint8, std::span(frame[array].extents).subspan(first, end - first));
  }

  template <class T>
  T* elements(ir::ArrayId array) const {
    return reinterpret_cast<T*>(frame[array].data);
  }

  template <class T>
  T* result(std::size_t which = 0) const {
    return elements<T>(compiled.kernel.results[which]);
  }
};

void launch(const ir::NthElement& nth, const WholeArrays& on);
void launch(const ir::Scan& scan, const WholeArrays& on);
void launch(const ir::Sort& sort, const WholeArrays& on);
void launch(const ir::Scatter& scatter, const WholeArrays& on);
void launch(const ir::Compact& compact, const WholeArrays& on);
void launch(const ir::Segmented& segmented, const WholeArrays& on);
void launch(const ir::Contract& contract, const WholeArrays& on);
void launch(const ir::Fourier& fourier, const WholeArrays& on);

/// Sorts the elements [begin, end) of the source into the same places of the result, on this thread.
void sort_stretch(const ir::Sort& sort, const WholeArrays& on, std::int64_t begin, std::int64_t end);

}  // namespace weft::cpu
