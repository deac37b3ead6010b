// One test body for every device.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "weft/weft.hpp"

namespace weft::testing {

struct DeviceCase {
  std::string name;
  int vector_bits = 0;
};

inline std::ostream& operator<<(std::ostream& stream, const DeviceCase& each) {
  return stream << each.name << (each.vector_bits > 0 ? std::to_string(each.vector_bits) : "");
}

inline std::vector<DeviceCase> optimising_devices() { return {{"cpu", 128}, {"cpu", 256}, {"cpu", 512}}; }

inline std::vector<DeviceCase> all_devices() {
  std::vector<DeviceCase> devices = optimising_devices();
  devices.push_back({"reference"});
  return devices;
}

class OnDevice : public ::testing::TestWithParam<DeviceCase> {
 protected:
  void SetUp() override {
    try {
      device_ = open(0);
    } catch (const RunError& error) {
      if (!std::string_view(error.what()).starts_with("this processor has no vectors")) throw;
      GTEST_SKIP() << error.what();
    }
  }

  static Device open(int threads) {
    return Device(GetParam().name, {.threads = threads, .vector_bits = GetParam().vector_bits});
  }
  const Device& device() const { return device_; }

  template <class T>
  std::vector<T> values(const Array& x) const {
    return eval(x, device_).to_vector<T>();
  }

 private:
  Device device_{"reference"};
};

}  // namespace weft::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_DEVICE_SUITE(Suite, devices)                                              \
  using Suite = ::weft::testing::OnDevice;                                             \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(::weft::testing::devices()), \
                           ::testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
