#include "backends/gpu/cuda/queue.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::cuda {
namespace {

constexpr std::size_t staging_bytes = std::size_t{2} << 20;

Address address_of(const void* handle) { return std::bit_cast<Address>(handle); }

}  // namespace

Queue::Queue(const Context& context, const gpu::Module& module, const gpu::ByWidth<Loaded>& code)
    : gpu::Queue(module), context_(context), driver_(context.driver), code_(code) {
  const auto entered = context.enter();
  computing_ = make_stream();
  uploading_ = make_stream();
  staging_ = {make_staging(), make_staging()};
}

// After a failed run, copies may still be using the pinned memory.
Queue::~Queue() {
  context_.own(computing_.get(), [&](Handle stream) {
    driver_.wait_for_stream.status_of(uploading_.get());
    driver_.wait_for_stream.status_of(stream);
  });
}

std::shared_ptr<void> Queue::make_stream() const {
  Handle stream = nullptr;
  driver_.create_stream(&stream, Driver::non_blocking_stream);
  return context_.own(stream, [&driver = driver_](Handle each) { driver.destroy_stream.status_of(each); });
}

Queue::Staging Queue::make_staging() const {
  Handle handle = nullptr;
  Staging staging;
  driver_.allocate_pinned(&handle, staging_bytes);
  staging.memory = context_.own(handle, [&driver = driver_](Handle each) { driver.free_pinned.status_of(each); });
  driver_.create_event(&handle, Driver::event_without_timing);
  staging.is_free = context_.own(handle, [&driver = driver_](Handle each) { driver.destroy_event.status_of(each); });
  return staging;
}

std::shared_ptr<std::byte> Queue::allocate(std::size_t bytes) {
  const auto entered = context_.enter();
  Address address = 0;
  const int status = driver_.allocate.status_of(&address, std::max(bytes, sizeof(std::uint64_t)));
  if (status == Driver::out_of_memory) {
    std::size_t free = 0;
    std::size_t total = 0;
    driver_.get_memory(&free, &total);
    fail("out of memory: cannot allocate {} on {}, which has {} free of {}", format_bytes(bytes), context_.name(),
         format_bytes(free), format_bytes(total));
  }
  driver_.check(status, "cuMemAlloc");
  // Freeing waits for the work that may use the memory.
  return std::static_pointer_cast<std::byte>(context_.own(
      std::bit_cast<Handle>(address), [&driver = driver_](Handle each) { driver.free.status_of(address_of(each)); }));
}

void Queue::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  const auto entered = context_.enter();
  for (std::size_t done = 0; done < bytes; done += staging_bytes) {
    const Staging& staging = staging_.at(++turn_ % 2);
    const std::size_t size = std::min(staging_bytes, bytes - done);
    driver_.wait_for_event(staging.is_free.get());
    std::memcpy(staging.memory.get(), from + done, size);
    driver_.upload(address_of(to) + done, staging.memory.get(), size, uploading_.get());
    driver_.record_event(staging.is_free.get(), uploading_.get());
  }
  driver_.order_after(computing_.get(), staging_.at(turn_ % 2).is_free.get(), 0);
}

// The computing stream is already ordered after every upload, so the pinned buffers are free by the time it uses them.
void Queue::download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) {
  const auto entered = context_.enter();
  const auto request = [&](std::size_t first) {
    if (first >= bytes) return;
    const Staging& staging = staging_.at(first / staging_bytes % 2);
    driver_.download(staging.memory.get(), address_of(from) + offset + first, std::min(staging_bytes, bytes - first),
                     computing_.get());
    driver_.record_event(staging.is_free.get(), computing_.get());
  };
  request(0);
  for (std::size_t done = 0; done < bytes; done += staging_bytes) {
    request(done + staging_bytes);
    const Staging& staging = staging_.at(done / staging_bytes % 2);
    driver_.wait_for_event(staging.is_free.get());
    std::memcpy(to + done, staging.memory.get(), std::min(staging_bytes, bytes - done));
  }
}

void Queue::copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) {
  const auto entered = context_.enter();
  if (bytes > 0) driver_.copy(address_of(to) + offset, address_of(from), bytes, computing_.get());
}

void Queue::finish() {
  const auto entered = context_.enter();
  driver_.wait_for_stream(computing_.get());
}

void Queue::dispatch(const gpu::Call& call) {
  std::vector<void*> arguments;
  const auto pass = [&]<class T>(const std::vector<T>& values) {
    for (const T& value : values) arguments.push_back(static_cast<void*>(const_cast<T*>(&value)));
  };
  pass(call.arrays);
  pass(call.words);
  pass(call.narrow);
  Handle function = code_[call.width].functions[call.function];
  const auto entered = context_.enter();
  driver_.launch(function, static_cast<unsigned>(call.groups), 1, 1, gpu::for_gpus.threads, 1, 1, 0, computing_.get(),
                 arguments.data(), nullptr);
}

}  // namespace weft::cuda
