weft_layer(compiler
  SOURCES accesses.cpp assign_buffers.cpp copy_windows.cpp explain.cpp find_reads.cpp fuse.cpp fuse_loops.cpp fuse_updates.cpp
          guard_inner_loops.cpp halo.cpp loop_reductions.cpp make_nests.cpp measure.cpp merge_stages.cpp
          parallelise_loops.cpp plan.cpp plan_contractions.cpp planner.cpp predicate_updates.cpp remove_checks.cpp
          schedule/choose_layout.cpp schedule/choose_schedule.cpp schedule/choose_tiles.cpp
          schedule/find_bands.cpp schedule/print.cpp share_definitions.cpp traits.cpp transpose_operands.cpp
          unroll.cpp
  USES ir)
