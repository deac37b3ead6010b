find_package(pugixml REQUIRED)
weft_layer(cluster
  SOURCES application.cpp cluster.cpp configuration.cpp controller.cpp group.cpp network.cpp processes.cpp rank.cpp
          ranks.cpp row_exchange.cpp skeleton.cpp worker.cpp worker_callbacks.cpp
  USES driver module
  LINKS pugixml::pugixml)
