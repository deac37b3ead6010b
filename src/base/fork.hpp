// Living through a fork. The child has only the thread that forked: a lock that another one held stays locked, and a
// pool of threads has none.
#pragma once

#include <shared_mutex>

namespace weft {

/// The number of forks between the first call and this process. What was made under another number is a parent's.
int fork_count();

/// A fork by another thread waits for this lock. It is for short stretches that hold a library's own locks, and that
/// start no process.
[[nodiscard]] std::shared_lock<std::shared_mutex> delay_forks();

}  // namespace weft
