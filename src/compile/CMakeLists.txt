weft_layer(compile
  SOURCES accesses.cpp explain.cpp fuse.cpp linear.cpp loop_reductions.cpp measure.cpp merge_stages.cpp planner.cpp
          traits.cpp unroll.cpp
  USES ir)
