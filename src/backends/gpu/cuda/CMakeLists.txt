weft_device(cuda SOURCES blas.cpp device.cpp driver.cpp launcher.cpp memory.cpp queue.cpp USES gpu)
