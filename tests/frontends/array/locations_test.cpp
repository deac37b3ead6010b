// The lines of the user's source in plans and errors.
#include <fmt/format.h>

#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

std::string line(int number) { return fmt::format("locations_test.cpp, line {}", number); }

WEFT_DEVICE_SUITE(Locations, all_devices);

TEST_P(Locations, AFailedCheckNamesItsLine) {
  const auto location_of = [&](const Array& failing) {
    try {
      eval(failing, device());
    } catch (const InputError& error) {
      return error.location();
    }
    return std::string("no error");
  };
  const Array x = array({1, 2, 3});
  EXPECT_THAT(location_of(x[x] + 1), EndsWith(line(__LINE__)));
  const int first = __LINE__;
  const Array shifted = for_loop(0, 3, x, [](const Extent& i, const Array& carried) {
    const Array doubled = take(carried, i) * 2;
    return update(carried, {i + 1}, doubled);
  });
  EXPECT_THAT(location_of(shifted), EndsWith(line(first + 3)));
}

TEST(PlanLocations, ListWhatEachKernelHasFused) {
  const int first = __LINE__;
  const Array x = input("x", DType::float32, {"n"});
  const Array pairs = stack({x, x});
  const Array roots = sqrt(pairs);
  const Array blurred = library::blur(sort(roots), 1.0, 2);
  const Program program({x}, {{"y", blurred}});
  const std::string plan = compile(program, Device("cpu")).explain();
  EXPECT_THAT(plan, HasSubstr(fmt::format("  from {}\n  from {}\n  compute", line(first + 2), line(first + 3))));
  EXPECT_THAT(plan, HasSubstr(line(first + 4)));
  EXPECT_THAT(plan, Not(HasSubstr("blur.cpp")));
  EXPECT_THAT(program.save(), Not(HasSubstr("locations_test")));
}

}  // namespace
}  // namespace weft::testing
