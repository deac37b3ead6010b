weft_layer(runtime
  SOURCES array_store.cpp bind.cpp chunked_run.cpp compiled_plan.cpp device.cpp device_set.cpp estimate.cpp
          executor.cpp host_nests.cpp lapack.cpp loader.cpp memory_pool.cpp opencl_fallback.cpp profile.cpp
          remote_workers.cpp update.cpp
          balance/balancer.cpp balance/dispatcher.cpp balance/policies.cpp checkpoint/checkpoint.cpp
          checkpoint/journal.cpp checkpoint/recorder.cpp ranges/chunk.cpp ranges/explain.cpp ranges/host_memory.cpp
          ranges/launch.cpp ranges/phase.cpp ranges/rowwise.cpp ranges/split.cpp ranges/subtrees.cpp
          streaming/frontier.cpp streaming/prefix.cpp streaming/pushed_run.cpp
  USES compiler
  LINKS Threads::Threads ${CMAKE_DL_LIBS})
