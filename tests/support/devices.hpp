// One test body for every device.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "weft/weft.hpp"

namespace weft::testing {

/// Environment variables, for as long as this lives.
class Variables {
 public:
  using List = std::vector<std::pair<std::string, std::string>>;

  Variables(const std::string& name, const std::string& value) : Variables(List{{name, value}}) {}
  explicit Variables(const List& list) {
    for (const auto& [name, value] : list) {
      before_.emplace_back(name, environment(name.c_str()).value_or(""));
      setenv(name.c_str(), value.c_str(), 1);
    }
  }
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  ~Variables() {
    for (const auto& [name, value] : before_) setenv(name.c_str(), value.c_str(), 1);
  }

 private:
  List before_;
};

/// "cuda" runs on a stand-in for the driver (tests/backends/gpu/cuda_double).
struct DeviceCase {
  std::string name;
  int vector_bits = 0;
  std::string schedule;

  bool operator==(const DeviceCase&) const = default;
  Variables::List variables() const {
    if (name == "cuda")
      return {{"WEFT_CUDA_DRIVER", CUDA_DOUBLE}, {"WEFT_NVRTC", CUDA_DOUBLE}, {"WEFT_CUBLAS", CUDA_DOUBLE}};
    return {{"WEFT_OPENCL_SCHEDULE", schedule}};
  }
};

inline std::ostream& operator<<(std::ostream& stream, const DeviceCase& each) {
  return stream << (each.name == "fpga-sim" ? "fpga_sim" : each.name)
                << (each.vector_bits > 0 ? std::to_string(each.vector_bits) : "")
                << (each.schedule.empty() ? "" : "_as_" + each.schedule);
}

inline std::vector<DeviceCase> cpu_devices() { return {{"cpu", 128}, {"cpu", 256}, {"cpu", 512}}; }
inline std::vector<DeviceCase> gpu_devices() { return {{"cuda"}, {"opencl", 0, "cpu"}, {"opencl", 0, "gpu"}}; }

inline std::vector<DeviceCase> optimising_devices() {
  std::vector<DeviceCase> devices = cpu_devices();
  for (const DeviceCase& each : gpu_devices()) devices.push_back(each);
  return devices;
}

inline std::vector<DeviceCase> all_devices() {
  std::vector<DeviceCase> devices = optimising_devices();
  devices.push_back({"reference"});
  devices.push_back({"fpga-sim"});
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
  Variables variables_{GetParam().variables()};
  Device device_{"reference"};
};

}  // namespace weft::testing

#define WEFT_SKIP_ON_FPGA(lacked) \
  if (device().name() == "fpga-sim") GTEST_SKIP() << "an FPGA core has no " lacked

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_DEVICE_SUITE(Suite, devices)                                              \
  using Suite = ::weft::testing::OnDevice;                                             \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(::weft::testing::devices()), \
                           ::testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
