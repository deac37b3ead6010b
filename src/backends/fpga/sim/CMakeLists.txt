weft_device(fpga-sim SOURCES bus.cpp device.cpp model.cpp verilator.cpp USES fpga)
