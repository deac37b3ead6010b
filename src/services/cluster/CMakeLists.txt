find_package(pugixml REQUIRED)
weft_layer(cluster
  SOURCES application.cpp cluster.cpp configuration.cpp controller.cpp group.cpp network.cpp processes.cpp rank.cpp
          rank_resources.cpp ranks.cpp row_exchange.cpp skeleton.cpp worker.cpp worker_callbacks.cpp
  USES driver module
  LINKS pugixml::pugixml ${CMAKE_DL_LIBS})

# A module of its own, so that nothing else needs MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_library(weft_mpi MODULE mpi/transport.cpp)
  target_link_libraries(weft_mpi PRIVATE weft_cluster_headers weft MPI::MPI_CXX)
  set_target_properties(weft_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME mpi LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft)
  add_dependencies(weft_devices weft_mpi)
endif()
