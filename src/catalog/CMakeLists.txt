weft_layer(catalog
  SOURCES catalog.cpp settings.cpp
          entries/blur.cpp entries/charge_map.cpp entries/copy.cpp entries/denoise.cpp
          entries/nbody.cpp entries/price.cpp
  USES base)
