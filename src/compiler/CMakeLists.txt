weft_layer(compiler
  SOURCES accesses.cpp assign_buffers.cpp copy_windows.cpp explain.cpp fuse.cpp guard_inner_loops.cpp halo.cpp
          loop_contractions.cpp loop_reductions.cpp make_nests.cpp measure.cpp merge_stages.cpp plan.cpp planner.cpp remove_checks.cpp
          traits.cpp transpose_operands.cpp unroll.cpp
  USES ir)
