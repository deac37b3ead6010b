find_package(OpenCL REQUIRED)

weft_device(opencl SOURCES api.cpp device.cpp memory.cpp program.cpp queue.cpp USES gpu LINKS OpenCL::OpenCL)
