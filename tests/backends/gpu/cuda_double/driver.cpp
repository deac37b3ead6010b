// A stand-in for the CUDA driver, with two GPUs. It is strict where a real one may let a fault pass: a stream does
// nothing until something waits for it, the host cannot read a device address, fresh memory holds junk, copies must
// stay in one allocation of the current context, and their host side must be pinned.
//
// It stands in for cuBLAS too. CUDA_DOUBLE_FAIL names a call that is to fail, and CUDA_DOUBLE_HARDWARE tells one
// process's GPUs from another's.
#include <dlfcn.h>
#include <unistd.h>
#include <atomic>

#include <bit>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>

#include "backends/gpu/cuda_double/groups.hpp"
#include "base/environment.hpp"
#include "support/scratch.hpp"

namespace cuda_double {
namespace {

using Address = std::uint64_t;

enum Status : std::uint16_t {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialised = 3,
  invalid_context = 201,
  not_found = 500,
  launch_failed = 719
};

constexpr Address device_bit = Address{1} << 63;
constexpr std::size_t capacity = std::size_t{2} << 30;

struct Stream {
  std::deque<std::function<void()>> pending;
  std::size_t done = 0;

  void run_to(std::size_t count) {
    while (done < count) {
      const std::function<void()> work = std::move(pending.front());
      pending.pop_front();
      ++done;
      work();
    }
  }
};

struct Event {
  Stream* stream = nullptr;
  std::size_t count = 0;

  void wait() const {
    if (stream != nullptr) stream->run_to(count);
  }
};

Event end_of(Stream* stream) { return {stream, stream->done + stream->pending.size()}; }

struct Block {
  std::vector<std::byte> bytes;
  void* context;
};

struct Module {
  void* library;
  std::list<Function> functions;
};

struct State {
  std::mutex mutex;
  std::array<char, 2> contexts{};
  std::list<Stream> streams;
  std::map<Address, Block> blocks;  // Pinned ones too, under their own addresses.
  std::size_t used = 0;
  Status sticky = success;
  std::atomic<pid_t> owner = 0;  // A child that is forked after `cuInit` can do nothing.
};

State state;
thread_local std::vector<void*> contexts;

template <class Work>
int call(std::string_view name, const Work& work, bool needs_context = true) {
  const std::lock_guard lock(state.mutex);
  if (weft::environment("CUDA_DOUBLE_FAIL") == name) return launch_failed;
  if (needs_context && contexts.empty()) return invalid_context;
  if constexpr (std::is_void_v<decltype(work())>) {
    work();
  } else if (const Status status = work(); status != success) {
    return status;
  }
  return state.sticky;
}

// Null unless the range is in one block, of the device's or else pinned.
std::byte* find(Address address, std::size_t size, bool on_device) {
  auto block = state.blocks.upper_bound(address);
  if (block == state.blocks.begin() || on_device != ((address & device_bit) != 0)) return nullptr;
  --block;
  const bool is_within =
      address - block->first + size <= block->second.bytes.size() && block->second.context == contexts.back();
  return is_within ? block->second.bytes.data() + (address - block->first) : nullptr;
}

Status allocate(Address* address, std::size_t size, Address tag) {
  if (size == 0) return invalid_value;
  if (size > capacity - state.used) return out_of_memory;
  Block block{std::vector(size, std::byte{0xcd}), contexts.back()};
  *address = reinterpret_cast<Address>(block.bytes.data()) | tag;
  state.blocks.emplace(*address, std::move(block));
  state.used += size;
  return success;
}

void wait_for_all() {
  for (Stream& stream : state.streams) end_of(&stream).wait();
}

Status release(Address address) {
  wait_for_all();
  const auto block = state.blocks.extract(address);
  if (!block) return invalid_value;
  state.used -= block.mapped().bytes.size();
  return success;
}

Status enqueue_copy(std::byte* to, const std::byte* from, std::size_t size, Stream* stream) {
  if (to == nullptr || from == nullptr) return invalid_value;
  stream->pending.emplace_back([=] { std::memcpy(to, from, size); });
  return success;
}

Status load(Module** module, const char* image) {
  std::size_t size = 0;
  std::memcpy(&size, image, sizeof size);
  const weft::testing::Scratch scratch;
  *module = new Module{dlopen(scratch.write("kernels.so", {image + sizeof size, size}).c_str(), RTLD_NOW)};
  return (*module)->library != nullptr ? success : invalid_value;
}

Status find_function(Function** function, Module* module, const std::string& name) {
  const auto symbol = [&](const std::string& each) { return dlsym(module->library, each.c_str()); };
  *function = &module->functions.emplace_back(
      Function{static_cast<const Entry*>(symbol("entry_" + name)), static_cast<Hardware*>(symbol("weft_hardware"))});
  return (*function)->entry != nullptr ? success : not_found;
}

Status copy_now(void* to, const void* from, std::size_t size) {
  if (to == nullptr || from == nullptr) return invalid_value;
  std::memcpy(to, from, size);
  return success;
}

struct KernelNode {
  const Function* function;
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> threads;
  unsigned shared_bytes;
  void** arguments;
};

// Only a chain is allowed, in which a node's handle is its number from 1.
using Graph = std::deque<std::function<void()>>;

Status add_launch(const KernelNode& node, Graph& work) {
  if (node.groups[0] == 0 || node.threads[0] == 0) return invalid_value;
  std::vector<std::uint64_t> words(node.function->entry->arguments);
  for (std::size_t k = 0; k < words.size(); ++k)
    std::memcpy(&words[k], node.arguments[k], node.function->entry->sizes[k]);
  work.emplace_back([=] {
    if (!run_groups(*node.function, node.groups[0], node.threads[0], words)) state.sticky = launch_failed;
  });
  return success;
}

// In columns, as BLAS has them.
struct Matrices {
  Address address;
  int leading;
  std::int64_t between;
  int are_transposed = 0;

  template <class T>
  T& at(int matrix, std::int64_t row, std::int64_t column) const {
    if (are_transposed != 0) std::swap(row, column);
    return std::bit_cast<T*>(address & ~device_bit)[matrix * between + row + column * leading];
  }
  bool can_have(int rows, int columns) const { return leading >= (are_transposed != 0 ? columns : rows); }
};

template <class T>
Status enqueue_products(Stream* stream, int batch, int rows, int columns, int depth, Matrices a, Matrices b,
                        Matrices c) {
  if (!a.can_have(rows, depth) || !b.can_have(depth, columns) || !c.can_have(rows, columns)) return invalid_value;
  stream->pending.emplace_back([=] {
    for (int item = 0; item < batch * rows * columns; ++item) {
      const auto [matrix, row, column] = std::array{item / rows / columns, item % rows, item / rows % columns};
      double total = 0;
      for (int k = 0; k < depth; ++k) total += double{a.at<T>(matrix, row, k)} * b.at<T>(matrix, k, column);
      c.at<T>(matrix, row, column) = static_cast<T>(total);
    }
  });
  return success;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter): NVIDIA's names.
extern "C" {

int cuGetErrorString(int status, const char** text) {
  *text = status == launch_failed ? "unspecified launch failure" : "invalid argument";
  return success;
}
int cuInit(unsigned) {
  if (state.owner == 0) state.owner = getpid();
  return call(__func__, [] { return state.owner == getpid() ? success : not_initialised; }, false);
}
int cuDeviceGetCount(int* count) {
  return call(__func__, [&] { *count = static_cast<int>(state.contexts.size()); }, false);
}
int cuDeviceGet(int* device, int number) {
  return call(__func__, [&] { *device = number; }, false);
}
int cuDeviceGetName(char* name, int size, int device) {
  return call(__func__, [&] { std::snprintf(name, size, "Test double %d", device); }, false);
}
int cuDriverGetVersion(int* version) {
  return call(
      __func__, [&] { *version = std::stoi(weft::environment("CUDA_DOUBLE_VERSION").value_or("12000")); }, false);
}
int cuDeviceGetUuid_v2(char* uuid, int device) {
  const std::string machine = weft::environment("CUDA_DOUBLE_HARDWARE").value_or("");
  return call(__func__, [&] { std::snprintf(uuid, 16, "%d %s", device, machine.c_str()); }, false);
}
int cuDeviceGetAttribute(int* value, int which, int) {
  return call(__func__, [&] { *value = which == 75 ? 9 : which == 76 ? 0 : 1; }, false);
}
int cuDevicePrimaryCtxRetain(void** context, int device) {
  return call(__func__, [&] { *context = &state.contexts.at(device); }, false);
}
int cuDevicePrimaryCtxRelease_v2(int) { return success; }
int cuCtxPushCurrent_v2(void* context) {
  return call(__func__, [&] { contexts.push_back(context); }, false);
}
int cuCtxPopCurrent_v2(void**) {
  return call(__func__, [] { contexts.pop_back(); });
}

int cuCtxSynchronize() { return call(__func__, wait_for_all); }

int cuModuleLoadData(Module** module, const char* image) {
  return call(__func__, [&] { return load(module, image); });
}
int cuModuleUnload(Module* module) {
  return call(__func__, [&] { delete module; });
}
int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  return call(__func__, [&] { return find_function(function, module, name); });
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return call(__func__, [&] { *free = (*total = capacity) - state.used; });
}
int cuMemAlloc_v2(Address* address, std::size_t size) {
  return call(__func__, [&] { return allocate(address, size, device_bit); });
}
int cuMemAllocHost_v2(Address* address, std::size_t size) {
  return call(__func__, [&] { return allocate(address, size, 0); });
}
int cuMemFree_v2(Address address) {
  return call(__func__, [&] { return release(address); });
}
int cuMemFreeHost(Address address) {
  return call(__func__, [&] { return release(address); });
}
int cuPointerGetAttribute(int* ordinal, int which, Address address) {
  return call(__func__, [&] {
    const auto after = state.blocks.upper_bound(address);
    if (which != 9 || after == state.blocks.begin()) return invalid_value;
    *ordinal = static_cast<int>(static_cast<char*>(std::prev(after)->second.context) - state.contexts.data());
    return success;
  });
}
int cuMemcpyHtoD_v2(Address to, const void* from, std::size_t size) {
  return call(__func__, [&] { return copy_now(find(to, size, true), from, size); });
}
int cuMemcpyDtoH_v2(void* to, Address from, std::size_t size) {
  return call(__func__, [&] { return copy_now(to, find(from, size, true), size); });
}
int cuMemcpyHtoDAsync_v2(Address to, Address from, std::size_t size, Stream* stream) {
  return call(__func__, [&] { return enqueue_copy(find(to, size, true), find(from, size, false), size, stream); });
}
int cuMemcpyDtoHAsync_v2(Address to, Address from, std::size_t size, Stream* stream) {
  return call(__func__, [&] { return enqueue_copy(find(to, size, false), find(from, size, true), size, stream); });
}
int cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t size, Stream* stream) {
  return call(__func__, [&] { return enqueue_copy(find(to, size, true), find(from, size, true), size, stream); });
}

int cuStreamCreate(Stream** stream, unsigned) {
  return call(__func__, [&] { *stream = &state.streams.emplace_back(); });
}
int cuStreamDestroy_v2(Stream* stream) {
  return call(__func__, [&] { end_of(stream).wait(); });
}
int cuStreamSynchronize(Stream* stream) {
  return call(__func__, [&] { end_of(stream).wait(); });
}
int cuStreamWaitEvent(Stream* stream, Event* event, unsigned) {
  return call(__func__, [&] { stream->pending.emplace_back([recorded = *event] { recorded.wait(); }); });
}
int cuEventCreate(Event** event, unsigned) {
  return call(__func__, [&] { *event = new Event; });
}
int cuEventDestroy_v2(Event* event) {
  return call(__func__, [&] { delete event; });
}
int cuEventRecord(Event* event, Stream* stream) {
  return call(__func__, [&] { *event = end_of(stream); });
}
// Each piece of work takes a millisecond.
int cuEventElapsedTime(float* milliseconds, const Event* first, const Event* second) {
  return call(__func__, [&] { *milliseconds = static_cast<float>(second->count - first->count); });
}
int cuEventSynchronize(Event* event) {
  return call(__func__, [&] { event->wait(); });
}

int cuLaunchKernel(const Function* function, unsigned groups, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned, Stream* stream, void** arguments, void**) {
  return call(__func__, [&] { return add_launch({function, {groups}, {threads}, 0, arguments}, stream->pending); });
}

int cuGraphCreate(Graph** graph, unsigned) {
  return call(__func__, [&] { *graph = new Graph; });
}
int cuGraphAddKernelNode(std::size_t* node, Graph* graph, const std::size_t* before, std::size_t count,
                         const KernelNode* launch) {
  return call(__func__, [&] {
    if ((count == 1 ? *before : count) != graph->size()) return invalid_value;
    *node = graph->size() + 1;
    return add_launch(*launch, *graph);
  });
}
int cuGraphInstantiate_v2(Graph** instance, const Graph* graph, void*, char*, std::size_t) {
  return call(__func__, [&] { *instance = new Graph(*graph); });
}
int cuGraphLaunch(const Graph* instance, Stream* stream) {
  return call(__func__, [&] { stream->pending.insert(stream->pending.end(), instance->begin(), instance->end()); });
}
int cuGraphDestroy(Graph* graph) {
  return call(__func__, [&] { delete graph; });
}
int cuGraphExecDestroy(Graph* instance) { return cuGraphDestroy(instance); }

int cublasCreate_v2(Stream*** handle) {
  return call(__func__, [&] { *handle = new Stream* {}; });
}
int cublasDestroy_v2(Stream** handle) {
  return call(__func__, [&] { delete handle; });
}
int cublasSetStream_v2(Stream** handle, Stream* stream) {
  return call(__func__, [&] { *handle = stream; });
}
#define STRIDED_GEMM(name, T)                                                                                 \
  int name(Stream** handle, int op_a, int op_b, int m, int n, int k, const void*, Address a, int lda,         \
           std::int64_t stride_a, Address b, int ldb, std::int64_t stride_b, const void*, Address c, int ldc, \
           std::int64_t stride_c, int batch) {                                                                \
    return call(__func__, [&] {                                                                               \
      return enqueue_products<T>(*handle, batch, m, n, k, {a, lda, stride_a, op_a}, {b, ldb, stride_b, op_b}, \
                                 {c, ldc, stride_c});                                                         \
    });                                                                                                       \
  }
STRIDED_GEMM(cublasSgemmStridedBatched, float)
STRIDED_GEMM(cublasDgemmStridedBatched, double)
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)

}  // namespace cuda_double
