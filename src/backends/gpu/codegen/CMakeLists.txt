weft_layer(gpu
  SOURCES addressing.cpp dialect.cpp fourier.cpp map.cpp module.cpp narrowing.cpp native.cpp nth_element.cpp nvrtc.cpp
          operators.cpp queue.cpp reduce.cpp scan.cpp script.cpp settings.cpp soft_float.cpp sort.cpp
          text.cpp update.cpp values.cpp
  USES runtime)
