#include "backends/fpga/design/settings.hpp"

#include <charconv>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::fpga {
namespace {

constexpr std::int64_t simulated_depth = 1 << 16;
constexpr std::int64_t simulated_memory = 1 << 22;
constexpr std::int64_t usual_max_cycles = 1'000'000'000;
constexpr std::int64_t max_stall_percent = 95;
constexpr std::int64_t max_link_latency = 1'000'000;
constexpr int max_ring = 64;

std::optional<std::int64_t> whole_number_in(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::int64_t whole_number(const char* variable, std::int64_t otherwise) {
  const std::optional<std::string> text = environment(variable);
  const std::optional<std::int64_t> value = text ? whole_number_in(*text) : otherwise;
  if (!value) refuse("{} is '{}', not a whole number", variable, text.value_or(""));
  return *value;
}

std::vector<Link> read_links(int ring) {
  if (ring == 1) return {};
  std::vector<Link> links;
  for (const std::string& word : split_at_commas(environment("WEFT_FPGA_LINKS").value_or("32:64"))) {
    const std::size_t colon = word.find(':');
    const Link link{whole_number_in(word.substr(0, colon)).value_or(0),
                    colon == word.npos ? 0 : whole_number_in(word.substr(colon + 1)).value_or(0)};
    if (link.latency < 1 || link.latency > max_link_latency || link.width < 1)
      refuse("WEFT_FPGA_LINKS has '{}', not LATENCY:WIDTH, with 1 to {} cycles and 1 bit or more", word,
             max_link_latency);
    links.push_back(link);
  }
  if (links.size() == 1) links.resize(ring, links[0]);
  if (std::ssize(links) != ring)
    refuse("WEFT_FPGA_LINKS has {} links; give one, or all {} of the ring", links.size(), ring);
  return links;
}

}  // namespace

Settings read_settings(int ring) {
  if (ring > max_ring) refuse("a ring has at most {} FPGAs, not {}", max_ring, ring);
  const std::int64_t percent = whole_number("WEFT_FPGA_STALLS", 0);
  if (percent < 0 || percent > max_stall_percent)
    refuse("WEFT_FPGA_STALLS is a percentage of 0 to {}, not {}", max_stall_percent, percent);
  const std::int64_t max_cycles = whole_number("WEFT_FPGA_CYCLES", usual_max_cycles);
  if (max_cycles < 1) refuse("WEFT_FPGA_CYCLES must be 1 or more, not {}", max_cycles);
  Chip chip = chip_with(whole_number("WEFT_FPGA_LANES", 1), whole_number("WEFT_FPGA_DEPTH", simulated_depth),
                        whole_number("WEFT_FPGA_MEMORY", simulated_memory));
  chip.ring = ring;
  return {chip,
          read_links(ring),
          static_cast<double>(percent) / 100,
          max_cycles,
          environment("WEFT_FPGA_LOG"),
          environment("WEFT_FPGA_TOTALS")};
}

}  // namespace weft::fpga
