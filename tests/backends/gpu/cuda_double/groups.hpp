// Running a kernel's groups on the processor, with a fibre for each thread where threads wait for each other.
#pragma once

#include <cstdint>
#include <vector>

namespace cuda_double {

/// These two are as compiler.cpp's shim has them.
struct Entry {
  void (*run)(void**);
  int arguments;
  const int* sizes;
  bool has_waits;
};
struct Hardware {
  unsigned thread;
  unsigned group;
  void (*barrier)();
  /// Gives the word that each lane of the warp has brought.
  const std::uint64_t* (*meet_warp)(std::uint64_t word);
};

struct Function {
  const Entry* entry;
  Hardware* hardware;
};

/// False if only some threads of a group come to a barrier, or only some of a warp to one of its operations.
bool run_groups(const Function& function, unsigned groups, unsigned threads, std::vector<std::uint64_t> words);

}  // namespace cuda_double
