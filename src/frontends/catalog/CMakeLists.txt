weft_layer(catalog SOURCES entry.cpp labels.cpp ports.cpp settings.cpp USES array)
