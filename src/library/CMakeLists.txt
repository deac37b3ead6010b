# It uses no other layer: the standard programs get no private door.
weft_layer(library SOURCES blur.cpp charge_map.cpp compress.cpp daubechies.cpp denoise.cpp match.cpp nbody.cpp peaks.cpp price.cpp)
