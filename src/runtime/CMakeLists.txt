weft_layer(runtime SOURCES bind.cpp borrowed.cpp device.cpp executor.cpp kernel_cache.cpp loader.cpp memory_pool.cpp
  script.cpp USES compile LINKS ${CMAKE_DL_LIBS})
