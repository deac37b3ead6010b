#include "backends/gpu/cuda/queue.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"

namespace weft::cuda {
namespace {

constexpr std::size_t staging_bytes = std::size_t{2} << 20;
constexpr std::uint64_t max_group_threads = 1024;

}  // namespace

Queue::Queue(cuda::Memory& memory, const Kernels& kernels)
    : gpu::Queue(kernels.module),
      memory_(memory),
      context_(memory.context),
      driver_(context_.driver),
      kernels_(kernels) {}

// After a failed run, copies may still be using the pinned memory.
Queue::~Queue() {
  context_.own(computing_.get(), [&](Handle stream) {
    driver_.wait_for_stream.status_of(uploading_.get());
    driver_.wait_for_stream.status_of(stream);
  });
}

std::shared_ptr<void> Queue::make_stream() const {
  const auto entered = context_.enter();
  Handle stream = nullptr;
  driver_.create_stream(&stream, Driver::non_blocking_stream);
  return context_.own(stream, driver_.destroy_stream);
}

std::shared_ptr<void> Queue::make_event(unsigned flags) const {
  Handle event = nullptr;
  driver_.create_event(&event, flags);
  return context_.own(event, driver_.destroy_event);
}

Queue::Staging Queue::make_staging() const {
  const auto entered = context_.enter();
  Handle memory = nullptr;
  driver_.allocate_pinned(&memory, staging_bytes);
  return {context_.own(memory, driver_.free_pinned), make_event(Driver::event_without_timing)};
}

std::shared_ptr<void> Queue::catch_up() {
  std::shared_ptr<void> entered = context_.enter();
  launcher_.flush();
  return entered;
}

void Queue::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  const auto entered = catch_up();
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
  const auto entered = catch_up();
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
  const auto entered = catch_up();
  if (bytes > 0) driver_.copy(address_of(to) + offset, address_of(from), bytes, computing_.get());
}

void Queue::finish() {
  const auto entered = catch_up();
  driver_.wait_for_stream(computing_.get());
}

double Queue::time(const std::function<void()>& work) {
  const auto entered = catch_up();
  const std::array events{make_event(0), make_event(0)};
  driver_.record_event(events[0].get(), computing_.get());
  work();
  launcher_.flush();
  driver_.record_event(events[1].get(), computing_.get());
  driver_.wait_for_event(events[1].get());
  float milliseconds = 0;
  driver_.milliseconds_between(&milliseconds, events[0].get(), events[1].get());
  return milliseconds / 1000.0;
}

void Queue::dispatch(const gpu::Call& call) {
  Launch launch{kernels_.code[call.width].functions[call.function], static_cast<unsigned>(call.groups),
                gpu::for_gpus.threads};
  std::ranges::transform(call.arrays, std::back_inserter(launch.arguments), address_of);
  launch.arguments.insert(launch.arguments.end(), call.words.begin(), call.words.end());
  launch.arguments.insert(launch.arguments.end(), call.narrow.begin(), call.narrow.end());
  const auto entered = context_.enter();
  launcher_.add(std::move(launch));
}

// As in OpenCL, the groups divide the work-items exactly.
void Queue::run_as_written(const gpu::NativeCall& call) {
  std::uint64_t threads = call.native.group_size > 0 ? call.native.group_size : gpu::for_gpus.threads;
  while (call.range[0] % threads != 0) --threads;
  std::array<std::uint64_t, 3> groups{1, 1, 1};
  std::ranges::copy(call.range, groups.begin());
  groups[0] /= threads;
  const std::uint64_t all = groups[0] * groups[1] * groups[2];
  if (threads > max_group_threads || all > gpu::max_groups) {
    refuse("{}; and it needs {} groups of {} work-items, where CUDA allows {} of {}", call.native.reason, all, threads,
           gpu::max_groups, max_group_threads);
  }
  Launch launch{kernels_.natives.at(&call.kernel).functions[0], static_cast<unsigned>(all),
                static_cast<unsigned>(threads)};
  std::ranges::transform(call.arrays, std::back_inserter(launch.arguments), address_of);
  launch.arguments.insert(launch.arguments.end(), call.counts.begin(), call.counts.end());
  launch.arguments.insert(launch.arguments.end(), {groups[0], groups[1], groups[2], threads, call.range.size()});
  const auto entered = context_.enter();
  launcher_.add(std::move(launch));
}

bool Queue::multiply(const gpu::Product& product) {
  if (!Blas::suits(product)) return false;
  const auto entered = catch_up();
  if (!blas_) blas_ = Blas::open(context_, computing_.get(), kernels_.cublas_files);
  if (*blas_) (*blas_)->multiply(product);
  return *blas_ != nullptr;
}

}  // namespace weft::cuda
