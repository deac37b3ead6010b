weft_layer(gpu
  SOURCES addressing.cpp as_written.cpp dialect.cpp fourier.cpp histogram.cpp map.cpp module.cpp narrowing.cpp native.cpp
          nth_element.cpp nvrtc.cpp operators.cpp queue.cpp reduce.cpp scan.cpp script.cpp segmented.cpp settings.cpp soft_float.cpp
          sort.cpp stream.cpp text.cpp update.cpp values.cpp
  ALONE contraction.cpp
  USES runtime)
