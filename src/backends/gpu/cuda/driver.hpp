// The part of CUDA's driver API that Weft uses, found at run time. Every call throws RunError where it fails.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "base/library.hpp"

namespace weft::cuda {

using Address = unsigned long long;  // NOLINT(google-runtime-int): CUdeviceptr.
using Handle = void*;                // A context, a module, a function, a stream or an event.

inline Address address_of(const void* handle) { return reinterpret_cast<Address>(handle); }

class Driver {
 public:
  /// Throws RunError, saying what is missing.
  Driver();

  template <class... Parameters>
  class Call {
   public:
    Call(const Driver* driver, const char* name) : driver_(*driver), name_(name) {
      driver->library_.bind(function_, name);
    }

    void operator()(Parameters... arguments) const { driver_.check(function_(arguments...), name_); }
    /// For destructors, which can do nothing about a failure, and for callers that explain it themselves.
    int status_of(Parameters... arguments) const { return function_(arguments...); }

   private:
    const Driver& driver_;
    const char* name_;
    int (*function_)(Parameters...);
  };

  /// CUDA_KERNEL_NODE_PARAMS_v1.
  struct KernelNode {
    Handle function;
    std::array<unsigned, 3> groups;
    std::array<unsigned, 3> threads;
    unsigned shared_bytes;
    void** arguments;
    void** extra;
  };

  static constexpr int out_of_memory = 2;
  static constexpr int pointer_device_ordinal = 9;
  static constexpr int multiprocessor_count = 16;
  static constexpr int capability_major = 75;
  static constexpr int capability_minor = 76;
  static constexpr unsigned non_blocking_stream = 1;
  static constexpr unsigned event_without_timing = 2;

  void check(int status, const char* call) const;
  /// The newest CUDA that it supports, as 12040 for 12.4.
  int version() const;
  /// The 16 bytes that name a GPU, or its instance under MIG. A driver before CUDA 11.4 gives "".
  std::string uuid_of(int number) const;

 private:
  Library library_;

 public:
  Call<int, const char**> error_text{this, "cuGetErrorString"};
  Call<unsigned> initialise{this, "cuInit"};
  Call<int*> get_version{this, "cuDriverGetVersion"};
  Call<int*> count_devices{this, "cuDeviceGetCount"};
  Call<int*, int> get_device{this, "cuDeviceGet"};
  Call<char*, int, int> get_name{this, "cuDeviceGetName"};
  Call<int*, int, int> get_attribute{this, "cuDeviceGetAttribute"};
  Call<Handle*, int> retain_context{this, "cuDevicePrimaryCtxRetain"};
  Call<int> release_context{this, "cuDevicePrimaryCtxRelease_v2"};
  Call<Handle> push_context{this, "cuCtxPushCurrent_v2"};
  Call<Handle*> pop_context{this, "cuCtxPopCurrent_v2"};
  Call<> wait_for_context{this, "cuCtxSynchronize"};
  Call<Handle*, const void*> load_module{this, "cuModuleLoadData"};
  Call<Handle> unload_module{this, "cuModuleUnload"};
  Call<Handle*, Handle, const char*> get_function{this, "cuModuleGetFunction"};
  Call<std::size_t*, std::size_t*> get_memory{this, "cuMemGetInfo_v2"};
  Call<Address*, std::size_t> allocate{this, "cuMemAlloc_v2"};
  Call<Address> free{this, "cuMemFree_v2"};
  Call<void**, std::size_t> allocate_pinned{this, "cuMemAllocHost_v2"};
  Call<void*> free_pinned{this, "cuMemFreeHost"};
  Call<Address, const void*, std::size_t, Handle> upload{this, "cuMemcpyHtoDAsync_v2"};
  Call<void*, Address, std::size_t, Handle> download{this, "cuMemcpyDtoHAsync_v2"};
  Call<Address, const void*, std::size_t> upload_now{this, "cuMemcpyHtoD_v2"};
  Call<void*, Address, std::size_t> download_now{this, "cuMemcpyDtoH_v2"};
  Call<void*, int, Address> get_pointer_attribute{this, "cuPointerGetAttribute"};
  Call<Address, Address, std::size_t, Handle> copy{this, "cuMemcpyDtoDAsync_v2"};
  Call<Handle*, unsigned> create_stream{this, "cuStreamCreate"};
  Call<Handle> destroy_stream{this, "cuStreamDestroy_v2"};
  Call<Handle> wait_for_stream{this, "cuStreamSynchronize"};
  Call<Handle, Handle, unsigned> order_after{this, "cuStreamWaitEvent"};
  Call<Handle*, unsigned> create_event{this, "cuEventCreate"};
  Call<Handle> destroy_event{this, "cuEventDestroy_v2"};
  Call<Handle, Handle> record_event{this, "cuEventRecord"};
  Call<Handle> wait_for_event{this, "cuEventSynchronize"};
  Call<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**> launch{
      this, "cuLaunchKernel"};
  Call<float*, Handle, Handle> milliseconds_between{this, "cuEventElapsedTime"};
  Call<Handle*, unsigned> create_graph{this, "cuGraphCreate"};
  Call<Handle> destroy_graph{this, "cuGraphDestroy"};
  Call<Handle*, Handle, const Handle*, std::size_t, const KernelNode*> add_kernel_node{this, "cuGraphAddKernelNode"};
  Call<Handle*, Handle, Handle*, char*, std::size_t> instantiate_graph{this, "cuGraphInstantiate_v2"};
  Call<Handle> destroy_instance{this, "cuGraphExecDestroy"};
  Call<Handle, Handle> launch_graph{this, "cuGraphLaunch"};
};

/// One GPU's primary context, which other CUDA code in the process shares.
class Context {
 public:
  explicit Context(int number);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { driver.release_context.status_of(device_); }

  /// Makes the context current on this thread until the result is destroyed.
  [[nodiscard]] std::shared_ptr<void> enter() const;
  /// Takes ownership of the handle. `destroy` is called with this context current.
  std::shared_ptr<void> own(Handle handle, std::function<void(Handle)> destroy) const;
  std::shared_ptr<void> own(Handle handle, const Driver::Call<Handle>& destroy) const {
    return own(handle, [&destroy](Handle each) { destroy.status_of(each); });
  }

  int attribute(int which) const;
  const std::string& name() const { return name_; }

  const Driver driver;

 private:
  int device_ = 0;
  Handle handle_ = nullptr;
  std::string name_;
};

}  // namespace weft::cuda
