#include "backends/fpga/codegen/settings.hpp"

#include <charconv>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::fpga {
namespace {

constexpr std::int64_t simulated_depth = 1 << 16;
constexpr std::int64_t max_stall_percent = 95;

std::int64_t whole_number(const char* variable, std::int64_t otherwise) {
  const std::optional<std::string> text = environment(variable);
  if (!text) return otherwise;
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), value);
  if (error != std::errc() || end != text->data() + text->size())
    refuse("{} is '{}', not a whole number", variable, *text);
  return value;
}

}  // namespace

Settings read_settings() {
  const std::int64_t percent = whole_number("WEFT_FPGA_STALLS", 0);
  if (percent < 0 || percent > max_stall_percent)
    refuse("WEFT_FPGA_STALLS is a percentage of 0 to {}, not {}", max_stall_percent, percent);
  return {chip_with(whole_number("WEFT_FPGA_LANES", 1), whole_number("WEFT_FPGA_DEPTH", simulated_depth)),
          static_cast<double>(percent) / 100, environment("WEFT_FPGA_LOG")};
}

}  // namespace weft::fpga
