weft_layer(fpga_export SOURCES bench.cpp project.cpp synthesis.cpp test_vectors.cpp USES fpga)
