weft_layer(catalog SOURCES catalog.cpp settings.cpp USES base)
