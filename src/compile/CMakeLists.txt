weft_layer(compile
  SOURCES accesses.cpp copy_windows.cpp explain.cpp fuse.cpp guard_inner_loops.cpp lifetimes.cpp linear.cpp loop_reductions.cpp measure.cpp
          merge_stages.cpp planner.cpp reach.cpp traits.cpp transpose_operands.cpp unroll.cpp
  USES ir)
