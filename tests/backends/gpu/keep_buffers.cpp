// Preloaded before Oclgrind, so that no buffer is released. Oclgrind gives a released buffer's number to the next one,
// but keeps its old record of which bytes have been written, and takes all past the old size to be uninitialised.
extern "C" int clReleaseMemObject(void* /*buffer*/) { return 0; }  // NOLINT(readability-identifier-naming): OpenCL's.
