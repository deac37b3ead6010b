// Running a kernel's groups on the processor, with a fibre for each thread where there are barriers.
#pragma once

#include <cstdint>
#include <vector>

namespace cuda_double {

/// As compiler.cpp's shim has it.
struct Entry {
  void (*run)(void**);
  int arguments;
  bool has_barriers;
};

struct Function {
  const Entry* entry;
  unsigned* thread;
  unsigned* group;
  void (**barrier)();
};

/// False if some threads of a group end while others wait at a barrier.
bool run_groups(const Function& function, unsigned groups, unsigned threads, std::vector<std::uint64_t> words);

}  // namespace cuda_double
