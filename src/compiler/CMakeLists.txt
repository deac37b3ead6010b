weft_layer(compiler
  SOURCES accesses.cpp copy_windows.cpp explain.cpp fuse.cpp guard_inner_loops.cpp halo.cpp lifetimes.cpp
          loop_reductions.cpp measure.cpp merge_stages.cpp planner.cpp traits.cpp transpose_operands.cpp unroll.cpp
  USES ir)
