#include "backends/gpu/cuda/driver.hpp"

#include <array>

#include "base/errors.hpp"

namespace weft::cuda {

Driver::Driver() : library_("NVIDIA's CUDA driver", "WEFT_CUDA_DRIVER", std::array<std::string, 1>{"libcuda.so.1"}) {
  initialise(0);
}

void Driver::check(int status, const char* call) const {
  if (status == 0) return;
  const char* text = nullptr;
  if (error_text.status_of(status, &text) != 0 || text == nullptr) text = "unknown error";
  fail("CUDA failed in {}: {} ({})", call, text, status);
}

int Driver::version() const {
  int number = 0;
  get_version(&number);
  return number;
}

std::string Driver::uuid_of(int number) const {
  constexpr int first_version_with_uuids = 11040;
  if (version() < first_version_with_uuids) return "";
  int device = 0;
  get_device(&device, number);
  std::string uuid(16, '\0');
  Call<char*, int>(this, "cuDeviceGetUuid_v2")(uuid.data(), device);
  return uuid;
}

Context::Context(int number) {
  int count = 0;
  driver.count_devices(&count);
  if (count == 0) fail("the CUDA driver finds no GPU");
  if (number >= count) refuse("there is no device 'cuda:{}'; the last is cuda:{}", number, count - 1);
  driver.get_device(&device_, number);
  std::array<char, 256> name{};
  driver.get_name(name.data(), name.size() - 1, device_);
  name_ = name.data();
  driver.retain_context(&handle_, device_);
}

std::shared_ptr<void> Context::enter() const {
  driver.push_context(handle_);
  return {handle_, [this](Handle left) { driver.pop_context.status_of(&left); }};
}

std::shared_ptr<void> Context::own(Handle handle, std::function<void(Handle)> destroy) const {
  return {handle, [this, destroy = std::move(destroy)](Handle owned) {
            if (driver.push_context.status_of(handle_) != 0) return;  // The driver has shut down and freed it.
            destroy(owned);
            driver.pop_context.status_of(&owned);
          }};
}

int Context::attribute(int which) const {
  int value = 0;
  driver.get_attribute(&value, which, device_);
  return value;
}

}  // namespace weft::cuda
