// A lifted body gives what an OpenCL compiler makes of the same text. WEFT_TEST_BODIES sets how many are generated.
#include "frontends/opencl_c/bodies.hpp"
#include "frontends/opencl_c/kernels.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

std::vector<Array> inputs_for(const opencl_c::Kernel& kernel, int dimensions) {
  std::mt19937 random(7);
  std::vector<Array> inputs;
  for (const opencl_c::Point& point : kernel.points) {
    if (point.role == opencl_c::Point::Role::output) continue;
    Extents extents = std::array{Extents{203}, Extents{13, 37}, Extents{3, 5, 19}}.at(dimensions - 1);
    if (point.role == opencl_c::Point::Role::constant) extents = {11};
    if (point.width > 1) extents.push_back(point.width);
    inputs.push_back(array(random_buffer(point.type, extents, random)));
  }
  return inputs;
}

// OpenCL leaves contraction to the compiler, and allows its functions a few units in the last place.
::testing::AssertionResult agree(const Buffer& got, const Buffer& wanted) {
  if (!is_float(wanted.dtype()) || got.dtype() != wanted.dtype() || got.extents() != wanted.extents())
    return same_bits(got, wanted);
  const double tolerance = wanted.dtype() == DType::float32 ? 2e-6 : 4e-15;
  return with_type(wanted.dtype(), [&]<class T>(T) {
    for (std::int64_t k = 0; k < wanted.size(); ++k) {
      const auto x = static_cast<double>(got.values<T>()[k]);
      const auto y = static_cast<double>(wanted.values<T>()[k]);
      if (x != y && !(std::abs(x - y) <= tolerance * (1 + std::abs(y))) && !(std::isnan(x) && std::isnan(y)))
        return ::testing::AssertionFailure() << "element " << k << " is " << x << ", not " << y;
    }
    return ::testing::AssertionSuccess();
  });
}

using Differential = ::testing::TestWithParam<Body>;

TEST_P(Differential, Agrees) {
  const Body& body = GetParam();
  SCOPED_TRACE(body.text);
  const opencl_c::Kernel kernel =
      kernel_of(body.points, "int i = get_global_id(0), n = get_global_size(0);\n" + body.text, body.extra);
  const opencl_c::Lifted lifted = opencl_c::translate(kernel);
  ASSERT_EQ(obstacle(lifted), "");
  const std::vector<Array> inputs = inputs_for(kernel, lifted.dimensions);
  const std::vector<Buffer> wanted = run_on(Device("opencl"), opencl_c::translate(kernel, true), inputs);
  const auto expect_agreement = [&](const char* device, const opencl_c::Lifted& form) {
    const std::vector<Buffer> got = run_on(Device(device), form, inputs);
    ASSERT_EQ(got.size(), wanted.size());
    for (std::size_t k = 0; k < got.size(); ++k) EXPECT_TRUE(agree(got[k], wanted[k])) << device << ", output " << k;
  };
  expect_agreement("reference", lifted);
  expect_agreement("cpu", lifted);
  // As written, CUDA has only a part of the language, but must not take any of it to mean something else.
  try {
    const Variables stand_in(DeviceCase{"cuda"}.variables());
    expect_agreement("cuda", opencl_c::translate(kernel, true));
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), ::testing::HasSubstr("so run it on opencl"));
  }
}

std::vector<Body> random_bodies() {
  std::vector<Body> bodies(std::stoi(environment("WEFT_TEST_BODIES").value_or("20")));
  for (std::uint32_t seed = 0; Body & body : bodies) body = random_body(seed++);
  return bodies;
}

INSTANTIATE_TEST_SUITE_P(Written, Differential, ::testing::ValuesIn(written_bodies()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Generated, Differential, ::testing::ValuesIn(random_bodies()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::testing
