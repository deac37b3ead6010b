weft_layer(compile
  SOURCES accesses.cpp explain.cpp fuse.cpp lifetimes.cpp linear.cpp loop_reductions.cpp measure.cpp merge_stages.cpp planner.cpp
          traits.cpp transpose_operands.cpp unroll.cpp
  USES ir)
