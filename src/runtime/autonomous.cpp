#include "runtime/autonomous.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::runtime {

void AutonomousCode::launch(std::size_t /*kernel*/, const ir::Frame& /*frame*/) const {
  bug("a kernel is launched alone on a device that runs whole plans");
}

void report_check(const ir::Graph& graph, const compiler::Check& check, std::span<const ir::Bits> details,
                  const Printer& printer, std::vector<std::string>& warnings) {
  std::string message = check.message;
  std::size_t at = 0;
  for (std::size_t k = 0; k < details.size() && (at = message.find("{}", at)) != std::string::npos; ++k)
    message.replace(at, 2, ir::format_scalar(graph[check.details[k]].type, details[k]));
  if (check.severity == ir::Severity::refusal) throw InputError(message, check.location);
  if (check.severity == ir::Severity::failure) throw CheckFailure(message, check.location);
  if (check.severity == ir::Severity::print)
    return printer ? printer(message) : warnings.push_back("printed: " + message);
  if (std::ranges::count(warnings, message) == 0) warnings.push_back(std::move(message));
}

std::vector<std::string> split_devices(const std::string& list) {
  constexpr std::string_view linked = "fpga-sim:";
  std::vector<std::string> names;
  for (const std::string& name : split_at_commas(list)) {
    if (name.starts_with(linked) && !names.empty() && names.back().starts_with(linked)) {
      names.back() += "," + name;
    } else {
      names.push_back(name);
    }
  }
  return names;
}

int count_linked(const std::string& name) {
  const std::vector<std::string> members = split_at_commas(name);
  const std::string kind = name.substr(0, name.find(':'));
  for (std::size_t k = 0; k < members.size() && members.size() > 1; ++k) {
    if (members[k] != fmt::format("{}:{}", kind, k))
      refuse("the devices of a ring are numbered in order, as in {0}:0,{0}:1, and not '{1}'", kind, name);
  }
  return static_cast<int>(members.size());
}

}  // namespace weft::runtime
