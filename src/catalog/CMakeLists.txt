weft_layer(catalog
  SOURCES catalog.cpp labels.cpp ports.cpp settings.cpp
          entries/blur.cpp entries/charge_map.cpp entries/compress.cpp entries/copy.cpp entries/denoise.cpp
          entries/fft.cpp entries/match.cpp entries/nbody.cpp entries/price.cpp
  USES base)
