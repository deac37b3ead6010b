// Preloaded into MPICH's ranks. They poll UCX and never give up the core, so with more ranks than cores each message
// would wait for the scheduler's next tick. Open MPI yields by itself when it is oversubscribed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void* worker) {
  static unsigned (*progress)(void*);
  if (!progress) progress = (unsigned (*)(void*))dlsym(RTLD_NEXT, "ucp_worker_progress");
  const unsigned events = progress(worker);
  if (events == 0) sched_yield();
  return events;
}
