weft_layer(runtime
  SOURCES array_store.cpp autonomous.cpp bind.cpp chunked_run.cpp compiled_plan.cpp device.cpp device_set.cpp estimate.cpp
          executor.cpp host_nests.cpp lapack.cpp loader.cpp loop_hook.cpp memory_pool.cpp opencl_fallback.cpp profile.cpp
          remote_workers.cpp update.cpp
          balance/balancer.cpp balance/dispatcher.cpp balance/policies.cpp checkpoint/checkpoint.cpp
          checkpoint/journal.cpp checkpoint/recorder.cpp ranges/box.cpp ranges/chunk.cpp ranges/explain.cpp ranges/host_memory.cpp
          ranges/launch.cpp ranges/part_geometry.cpp ranges/part_program.cpp ranges/rowwise.cpp ranges/split.cpp ranges/subtrees.cpp
          ranks/mpi_library.cpp ranks/resources.cpp ranks/world.cpp
          shards/cluster.cpp shards/cluster_device.cpp shards/explain.cpp shards/fourier.cpp shards/indexing.cpp
          shards/launcher.cpp shards/layout.cpp shards/local_device.cpp shards/pieces.cpp shards/rank_hooks.cpp
          shards/rebalancer.cpp shards/reductions.cpp shards/shard_files.cpp shards/shard_kernel.cpp
          shards/shard_store.cpp shards/sharded_program.cpp shards/sharding.cpp shards/sorting.cpp shards/transfer.cpp
          streaming/frontier.cpp streaming/prefix.cpp streaming/pushed_run.cpp
  USES compiler
  LINKS Threads::Threads ${CMAKE_DL_LIBS})

# A module for each family of MPI whose header is here. It links no libmpi: ranks/mpi_library.cpp finds the machine's.
function(weft_mpi family)
  pkg_search_module(MPI_${family} ${ARGN})
  find_path(WEFT_${family}_INCLUDE mpi.h PATHS ${MPI_${family}_INCLUDE_DIRS} NO_DEFAULT_PATH)
  if(NOT WEFT_${family}_INCLUDE)
    return()
  endif()
  string(TOLOWER ${family} name)
  weft_module(${name} SOURCES ranks/mpi/collectives.cpp ranks/mpi/heartbeat.cpp ranks/mpi/transport.cpp
              LINKS weft_runtime_headers)
  target_include_directories(weft_${name}_module SYSTEM PRIVATE ${WEFT_${family}_INCLUDE})
  target_compile_definitions(weft_${name}_module PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
endfunction()
weft_mpi(OPENMPI ompi-c)
weft_mpi(MPICH mpich impi mvapich2)
