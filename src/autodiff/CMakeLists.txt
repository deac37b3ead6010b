weft_layer(autodiff
  SOURCES activity.cpp adjoints.cpp builder.cpp checkpoints.cpp collective_rules.cpp expansions.cpp forward.cpp
          liveness.cpp matrix_rules.cpp replay.cpp reverse.cpp scalar_loops.cpp scalar_rules.cpp transpose_collectives.cpp
          transpose_load.cpp
  USES ir)
