weft_device(cuda SOURCES device.cpp driver.cpp queue.cpp USES gpu)
