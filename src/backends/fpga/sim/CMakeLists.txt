weft_device(fpga-sim SOURCES boards.cpp device.cpp host.cpp model.cpp verilator.cpp USES fpga runtime)
