// Fork safety. The child has only the thread that forked, so a lock that another thread held stays locked, and a thread
// pool has no workers.
#pragma once

#include <shared_mutex>

namespace weft {

/// The number of forks between the first call and this process. State made under another count is an ancestor's.
int fork_count();

/// While this lock is held, a fork by another thread waits. Hold it around short calls that take a library's internal
/// locks, and start no process under it.
[[nodiscard]] std::shared_lock<std::shared_mutex> delay_forks();

}  // namespace weft
