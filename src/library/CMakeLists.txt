# It uses no other layer: the standard programs get no private door.
weft_layer(library SOURCES blur.cpp charge_map.cpp daubechies.cpp denoise.cpp nbody.cpp price.cpp)
