#include "backends/gpu/cuda/memory.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::cuda {
namespace {

constexpr std::size_t max_kept_blocks = 8;

std::string name_of_gpu(int number) { return fmt::format("cuda:{}", number); }

}  // namespace

Memory::Memory(int number) : DeviceMemory(name_of_gpu(number)), context(number) { kept_.reserve(max_kept_blocks); }

std::shared_ptr<Memory> Memory::of(int number) { return shared<Memory>(name_of_gpu(number), number); }

std::shared_ptr<std::byte> Memory::allocate_anew(std::size_t bytes) {
  const Driver& driver = context.driver;
  const auto entered = context.enter();
  Address address = 0;
  const auto attempt = [&] { return driver.allocate.status_of(&address, std::max(bytes, sizeof(std::uint64_t))); };
  int status = attempt();
  if (status == Driver::out_of_memory) {
    const std::lock_guard lock(mutex_);
    kept_.clear();
    status = attempt();
  }
  if (status == Driver::out_of_memory) {
    std::size_t free = 0;
    std::size_t total = 0;
    driver.get_memory(&free, &total);
    fail("out of memory: cannot allocate {} on {}, which has {} free of {}", format_bytes(bytes), context.name(),
         format_bytes(free), format_bytes(total));
  }
  driver.check(status, "cuMemAlloc");
  return std::static_pointer_cast<std::byte>(
      context.own(std::bit_cast<Handle>(address), [&driver](Handle each) { driver.free.status_of(address_of(each)); }));
}

std::shared_ptr<std::byte> Memory::allocate(std::size_t bytes) {
  std::shared_ptr<std::byte> block;
  if (const std::lock_guard lock(mutex_); !kept_.empty()) {
    if (const auto found = std::ranges::find(kept_, bytes, &decltype(kept_)::value_type::first); found != kept_.end()) {
      block = std::move(found->second);
      kept_.erase(found);
    }
  }
  if (!block) block = allocate_anew(bytes);
  // Another library's kernels may still be reading it.
  return std::static_pointer_cast<std::byte>(context.own(block.get(), [this, bytes, block](Handle /*address*/) {
    if (context.driver.wait_for_context.status_of() == 0) keep(bytes, block);
  }));
}

void Memory::keep(std::size_t bytes, std::shared_ptr<std::byte> block) noexcept {
  const std::lock_guard lock(mutex_);
  if (kept_.size() == max_kept_blocks) kept_.erase(kept_.begin());
  kept_.emplace_back(bytes, std::move(block));
}

std::string Memory::device_holding(const std::byte* address) const {
  const auto entered = context.enter();
  int number = 0;
  context.driver.get_pointer_attribute(&number, Driver::pointer_device_ordinal, address_of(address));
  return name_of_gpu(number);
}

// The driver may return while the last part is still on its way.
void Memory::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  const auto entered = context.enter();
  context.driver.upload_now(address_of(to), from, bytes);
  context.driver.wait_for_context();
}

void Memory::download(std::byte* to, const std::byte* from, std::size_t bytes) {
  const auto entered = context.enter();
  context.driver.wait_for_context();
  context.driver.download_now(to, address_of(from), bytes);
}

void Memory::wait_for_others() {
  const auto entered = context.enter();
  context.driver.wait_for_context();
}

}  // namespace weft::cuda
