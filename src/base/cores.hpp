// The processor's cores.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <cstddef>
#include <vector>

namespace weft {

/// The cores in this thread's affinity mask.
inline std::vector<int> allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {0};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

/// That of one core. Where the C library cannot tell, as on ARM, it is a common size.
inline std::size_t second_level_cache_bytes() {
  static const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : 1 << 20;
}

}  // namespace weft
