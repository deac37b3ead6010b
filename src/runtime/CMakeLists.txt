weft_layer(runtime
  SOURCES array_store.cpp bind.cpp chunked_run.cpp compiled_plan.cpp device.cpp device_set.cpp estimate.cpp
          executor.cpp host_nests.cpp lapack.cpp loader.cpp loop_hook.cpp memory_pool.cpp opencl_fallback.cpp profile.cpp
          remote_workers.cpp update.cpp
          balance/balancer.cpp balance/dispatcher.cpp balance/policies.cpp checkpoint/checkpoint.cpp
          checkpoint/journal.cpp checkpoint/recorder.cpp ranges/box.cpp ranges/chunk.cpp ranges/explain.cpp ranges/host_memory.cpp
          ranges/launch.cpp ranges/part_geometry.cpp ranges/part_program.cpp ranges/rowwise.cpp ranges/split.cpp ranges/subtrees.cpp
          ranks/resources.cpp ranks/world.cpp
          shards/cluster.cpp shards/cluster_device.cpp shards/explain.cpp shards/fourier.cpp shards/indexing.cpp
          shards/launcher.cpp shards/layout.cpp shards/local_device.cpp shards/pieces.cpp shards/rank_hooks.cpp
          shards/rebalancer.cpp shards/reductions.cpp shards/shard_files.cpp shards/shard_kernel.cpp
          shards/shard_store.cpp shards/sharded_program.cpp shards/sharding.cpp shards/sorting.cpp shards/transfer.cpp
          streaming/frontier.cpp streaming/prefix.cpp streaming/pushed_run.cpp
  USES compiler
  LINKS Threads::Threads ${CMAKE_DL_LIBS})

# A module of its own, so that nothing else needs MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_library(weft_mpi MODULE ranks/mpi/collectives.cpp ranks/mpi/heartbeat.cpp ranks/mpi/transport.cpp)
  target_link_libraries(weft_mpi PRIVATE weft_runtime_headers weft fmt::fmt MPI::MPI_CXX)
  set_target_properties(weft_mpi PROPERTIES
    UNITY_BUILD OFF PREFIX "" OUTPUT_NAME mpi LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft)
  add_dependencies(weft_devices weft_mpi)
endif()
