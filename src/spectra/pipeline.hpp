// Working on a file's spectra in parallel, with their order kept.
#pragma once

#include <functional>
#include <optional>

namespace weft::spectra {

/// What remains to be done for a task once those before it are done. It may be empty, and may refer to the task.
using Continuation = std::function<void()>;

struct Task {
  std::function<Continuation()> work;
  std::size_t bytes;  // That it holds.
};

/// Takes tasks from `next` until there is none, does them on up to `threads` threads, and runs the continuations one at
/// a time in order. With one thread, all runs on the caller's. Only a bounded number of tasks is held at once.
///
/// Of several errors, the one that comes first in the file is thrown, whatever the threads.
void process_in_order(const std::function<std::optional<Task>()>& next, int threads);

}  // namespace weft::spectra
