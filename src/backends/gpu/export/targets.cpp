#include "backends/gpu/export/targets.hpp"

#include <array>

namespace weft::standalone {
namespace {

constexpr std::string_view cpu_functions = R"c(#define IS_HOST 1
#define LAUNCH(number, groups, ...) \
  _Pragma("omp parallel for schedule(dynamic, 16) if (count > 16)") for (i64 group = 0; group < count; ++group) weft_##number##_kernel(group, __VA_ARGS__)
static void open_device(Run* run) { (void)run; }
static void close_device(Run* run) { (void)run; }
static void* allocate(Run* run, size_t bytes) { return (void)run, malloc(bytes); }
static void release(void* memory) { free(memory); }
static void copy(Run* run, void* to, size_t offset, const void* from, size_t bytes) { (void)run, memcpy((char*)to + offset, from, bytes); }
static void upload(Run* run, void* to, const void* from, size_t bytes) { copy(run, to, 0, from, bytes); }
static void download(Run* run, void* to, const void* from, size_t offset, size_t bytes) { copy(run, to, 0, (const char*)from + offset, bytes); }
)c";

constexpr std::string_view cuda_functions = R"c(#define IS_HOST 0
extern const void* const $name_kernels[];
static void check(Run* run, cudaError_t status) {
  if (status != cudaSuccess) stop(run, 1, "CUDA failed: %s", cudaGetErrorString(status));
}
static void launch(Run* run, int number, i64 groups, void** arguments) {
  const dim3 grid = {(unsigned)groups, 1, 1}, block = {THREADS, 1, 1};
  if (groups > INT32_MAX) stop(run, 1, "an array is too large for the device");
  if (groups > 0) check(run, cudaLaunchKernel($name_kernels[number], grid, block, arguments, 0, 0));
}
#define LAUNCH(number, groups, ...) launch(run, number, groups, (void*[]){__VA_ARGS__})
static void open_device(Run* run) { check(run, cudaFree(0)); }
static void close_device(Run* run) { (void)run; }
static void* allocate(Run* run, size_t bytes) {
  void* memory = NULL;
  return (void)run, cudaMalloc(&memory, bytes) == cudaSuccess ? memory : NULL;
}
static void release(void* memory) { cudaFree(memory); }
static void copy(Run* run, void* to, size_t offset, const void* from, size_t bytes) {
  check(run, cudaMemcpy((char*)to + offset, from, bytes, cudaMemcpyDeviceToDevice));
}
static void upload(Run* run, void* to, const void* from, size_t bytes) { check(run, cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice)); }
static void download(Run* run, void* to, const void* from, size_t offset, size_t bytes) {
  check(run, cudaMemcpy(to, (const char*)from + offset, bytes, cudaMemcpyDeviceToHost));
}
)c";

constexpr std::string_view opencl_functions = R"c(#define IS_HOST 0
static cl_context context;
static cl_device_id device;
static cl_program program;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static void check(Run* run, cl_int status) {
  if (status != CL_SUCCESS) stop(run, 1, "OpenCL failed with error %d", status);
}
static bool find_device(cl_device_type type) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  if (clGetPlatformIDs(16, platforms, &count) != CL_SUCCESS) return false;
  for (cl_uint k = 0; k < MIN(count, 16); ++k) {
    if (clGetDeviceIDs(platforms[k], type, 1, &device, NULL) == CL_SUCCESS) return true;
  }
  return false;
}
/* The first run builds the kernels for the first GPU, or else the first device, and later runs use those. */
static cl_int build(char* log, size_t size) {
  cl_int status = CL_SUCCESS;
  cl_device_fp_config floats = 0;
  if (program != NULL) return status;
  if (!find_device(CL_DEVICE_TYPE_GPU) && !find_device(CL_DEVICE_TYPE_ALL)) return CL_DEVICE_NOT_FOUND;
  if (context == NULL) context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  if (status == CL_SUCCESS) status = clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
  if (status != CL_SUCCESS) return status;
  cl_program built = clCreateProgramWithSource(context, sizeof source / sizeof *source, source, NULL, &status);
  if (status != CL_SUCCESS) return status;
  const bool can_round = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  status = clBuildProgram(built, 1, &device, can_round ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w", NULL, NULL);
  if (status == CL_SUCCESS) return program = built, status;
  clGetProgramBuildInfo(built, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  clReleaseProgram(built);
  return status;
}
static void open_device(Run* run) {
  char log[16384] = "";
  pthread_mutex_lock(&opening);
  cl_int status = build(log, sizeof log);
  pthread_mutex_unlock(&opening);
  if (status != CL_SUCCESS) stop(run, 1, "OpenCL has no device that builds the kernels (error %d) %s", status, log);
  run->queue = clCreateCommandQueue(context, device, 0, &status);
  check(run, status);
}
static void close_device(Run* run) {
  if (run->queue != NULL) clFinish(run->queue), clReleaseCommandQueue(run->queue);
}
static void launch(Run* run, const char* name, i64 groups, void** arguments, cl_uint count) {
  const size_t threads = THREADS, items = (size_t)groups * threads;
  cl_int status = CL_SUCCESS;
  if (groups <= 0) return;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(run, status);
  for (cl_uint k = 0; k < count && status == CL_SUCCESS; ++k) status = clSetKernelArg(kernel, k, sizeof(i64), arguments[k]);
  if (status == CL_SUCCESS) status = clEnqueueNDRangeKernel(run->queue, kernel, 1, NULL, &items, &threads, 0, NULL, NULL);
  clReleaseKernel(kernel);
  check(run, status);
}
#define LAUNCH(number, groups, ...) \
  launch(run, "weft_" #number "_kernel", groups, (void*[]){__VA_ARGS__}, sizeof((void*[]){__VA_ARGS__}) / sizeof(void*))
static void* allocate(Run* run, size_t bytes) { return (void)run, clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL); }
static void release(void* memory) { clReleaseMemObject(memory); }
static void copy(Run* run, void* to, size_t offset, const void* from, size_t bytes) {
  if (bytes > 0) check(run, clEnqueueCopyBuffer(run->queue, (cl_mem)from, to, 0, offset, bytes, 0, NULL, NULL));
}
static void upload(Run* run, void* to, const void* from, size_t bytes) {
  check(run, clEnqueueWriteBuffer(run->queue, to, CL_TRUE, 0, bytes, from, 0, NULL, NULL));
}
static void download(Run* run, void* to, const void* from, size_t offset, size_t bytes) {
  check(run, clEnqueueReadBuffer(run->queue, (cl_mem)from, CL_TRUE, offset, bytes, to, 0, NULL, NULL));
}
)c";

}  // namespace

std::span<const Target> targets() {
  static const std::array all{
      Target{"cpu",
             gpu::plain_c,
             {1, 64 << 10, gpu::for_processors.max_arguments},
             "cc -O3 -march=native -fno-math-errno -fno-trapping-math -fopenmp -c $name.c, and link with -fopenmp -lm",
             "",
             "",
             cpu_functions},
      Target{"cuda", gpu::cuda_c, gpu::for_gpus,
             "nvcc -O2 -arch=native --fmad=false -c $name.c $name_kernels.cu, and link with nvcc",
             "#include <cuda_runtime_api.h>\n", "", cuda_functions},
      Target{"opencl", gpu::opencl_c, gpu::for_gpus, "cc -O2 -c $name.c, and link with -lOpenCL -lm -pthread",
             "#define CL_TARGET_OPENCL_VERSION 120\n#include <CL/cl.h>\n#include <pthread.h>\n",
             "  cl_command_queue queue;\n", opencl_functions}};
  return all;
}

const std::string_view runtime_form = R"c(
typedef struct {
  jmp_buf failure;
  int status;
  char* message;
  void** owned; /* The blocks of the device's memory, oldest first. */
  size_t count, room;
  union { f64 real; u64 whole; } fetched;
$state} Run;

static void say(Run* run, const char* form, va_list details) {
  size_t used = strlen(run->message);
  if (used > 0 && used + 1 < MESSAGE_SIZE) run->message[used++] = '\n';
  vsnprintf(run->message + used, MESSAGE_SIZE - used, form, details);
}
static inline void warn(Run* run, const char* form, ...) {
  va_list details;
  va_start(details, form);
  say(run, form, details);
  va_end(details);
}
static _Noreturn void stop(Run* run, int status, const char* form, ...) {
  va_list details;
  va_start(details, form);
  run->message[0] = '\0';
  say(run, form, details);
  va_end(details);
  run->status = status;
  longjmp(run->failure, 1);
}

$functions
/* An empty array needs `room` for the axes after its last empty one. */
static size_t bytes_of(Run* run, size_t size, int rank, const i64* shape, bool room) {
  size_t bytes = size;
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (shape[axis] < 0) stop(run, 2, "an extent is negative");
    if (shape[axis] == 0) return room ? bytes : 0;
    if (bytes > INT64_MAX / (size_t)shape[axis]) stop(run, 2, "an array is too large to address");
    bytes *= (size_t)shape[axis];
  }
  return bytes;
}
static void* take(Run* run, size_t bytes) {
  if (run->count == run->room) {
    void** const more = realloc(run->owned, (2 * run->room + 64) * sizeof(void*));
    if (more == NULL) stop(run, 1, "out of memory");
    run->owned = more;
    run->room = 2 * run->room + 64;
  }
  void* const memory = run->owned[run->count] = allocate(run, bytes);
  if (memory == NULL) stop(run, 1, "out of memory: cannot allocate %zu bytes", bytes);
  return ++run->count, memory;
}
static void disown(Run* run, const void* memory) {
  size_t kept = 0;
  for (size_t k = 0; k < run->count; ++k) {
    if (run->owned[k] != memory) run->owned[kept++] = run->owned[k];
  }
  run->count = kept;
}
static inline void give_back(Run* run, void* memory) {
  const size_t before = run->count;
  disown(run, memory);
  if (run->count < before) release(memory);
}
static void give_back_from(Run* run, size_t first) {
  while (run->count > first) release(run->owned[--run->count]);
}
static inline void* place(Run* run, const void* elements, size_t bytes, size_t room) {
  if (bytes > 0 && elements == NULL) stop(run, 2, "an input has no data");
  if (bytes > 0 && IS_HOST) return (void*)elements;
  void* const memory = take(run, room);
  if (bytes > 0) upload(run, memory, elements, bytes);
  return memory;
}
static inline const void* fetch(Run* run, const void* array, i64 position, size_t size) {
  download(run, &run->fetched, array, (size_t)position * size, size);
  return &run->fetched;
}
static inline void* append(Run* run, void* onto, size_t used, size_t* room, const void* rows, size_t bytes) {
  if (used + bytes > *room) {
    void* const larger = take(run, *room = 2 * used + bytes);
    copy(run, larger, 0, onto, used);
    give_back(run, onto);
    onto = larger;
  }
  copy(run, onto, used, rows, bytes);
  return onto;
}
static void deliver(Run* run, void** elements, void* array, size_t bytes) {
  if (IS_HOST) {
    disown(run, *elements = array);
  } else if ((*elements = malloc(bytes + 1)) == NULL) {
    stop(run, 1, "out of memory: cannot allocate %zu bytes", bytes);
  } else if (bytes > 0) {
    download(run, *elements, array, 0, bytes);
  }
}
)c";

}  // namespace weft::standalone
