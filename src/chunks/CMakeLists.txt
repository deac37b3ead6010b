weft_layer(chunks
  SOURCES balance.cpp bounds.cpp cut.cpp director.cpp dispatch.cpp estimate.cpp exchange.cpp explain.cpp flow.cpp head.cpp
          phase.cpp split.cpp store.cpp team.cpp
  USES runtime LINKS Threads::Threads)
