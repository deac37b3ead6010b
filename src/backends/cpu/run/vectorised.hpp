// For hot loops that the host compiler vectorises: a copy for each instruction set, chosen when the module loads.
#pragma once

#if defined(__x86_64__) && !defined(__clang__)
#define WEFT_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define WEFT_VECTORISED
#endif

namespace weft::cpu {

/// The compiler's own vector type.
template <class T, int lanes>
struct VectorOf {
  using Type [[gnu::vector_size(lanes * sizeof(T))]] = T;
};

}  // namespace weft::cpu
