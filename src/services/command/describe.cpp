#include "services/command/describe.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "programs/catalog.hpp"
#include "services/driver/devices.hpp"

namespace weft::command {
namespace {

std::string describe_ports(std::string_view title, const std::vector<catalog::Port>& ports) {
  std::string text = ports.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const catalog::Port& port : ports) text += fmt::format("  {:<16}{}\n", port.name, port.help);
  return text;
}

}  // namespace

std::string list_programs() {
  std::string text;
  for (const auto list : {programs::entries, programs::operations}) {
    for (const catalog::Entry& entry : list()) text += fmt::format("{:<16}{}\n", entry.name, entry.summary);
  }
  return text;
}

std::string describe_program(const std::string& name) {
  const catalog::Entry entry = programs::open_program(name, {});
  std::string text = fmt::format("{}: {}\n\n  weft run {}", entry.name, entry.summary, entry.name);
  for (const catalog::Port& port : entry.inputs) text += fmt::format(" [{}=]FILE", port.name);
  for (const catalog::Port& port : entry.outputs) text += fmt::format(" -o [{}=]FILE", port.name);
  text += entry.parameters.empty() ? "\n" : " [--set NAME=VALUE]...\n";
  text += describe_ports("Inputs", entry.inputs) + describe_ports("Outputs", entry.outputs);
  if (!entry.parameters.empty()) text += "\nParameters:\n";
  for (const catalog::Parameter& parameter : entry.parameters) {
    const std::string setting = parameter.name + (parameter.default_text.empty() ? "" : "=" + parameter.default_text);
    text += fmt::format("  {:<16}{}\n  {:<16}({})\n", setting, parameter.help, "", parameter.expectation());
  }
  return text;
}

std::string list_devices(bool as_json) {
  std::string text;
  auto json = nlohmann::ordered_json::array();
  for (const auto& [name, available, description] : driver::survey_devices()) {
    text += fmt::format("{:<12}{}{}\n", name, available ? "" : "not available: ", description);
    json.push_back({{"name", name}, {"available", available}, {"description", description}});
  }
  return as_json ? json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n" : text;
}

}  // namespace weft::command
