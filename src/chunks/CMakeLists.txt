weft_layer(chunks
  SOURCES balance.cpp bounds.cpp checkpoint.cpp crew.cpp cut.cpp director.cpp dispatch.cpp estimate.cpp exchange.cpp
          explain.cpp flow.cpp frontier.cpp head.cpp journal.cpp phase.cpp recorder.cpp rowwise.cpp split.cpp store.cpp team.cpp
  USES runtime LINKS Threads::Threads)
