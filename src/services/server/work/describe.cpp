#include "services/server/work/describe.hpp"

#include <cmath>

namespace weft::server {
namespace {

using client::Json;

Json describe_ports(const std::vector<catalog::Port>& ports) {
  Json list = Json::array();
  for (const catalog::Port& port : ports)
    list.push_back({{"name", port.name},
                    {"alias", port.alias},
                    {"help", port.help},
                    {"type", name_of(port.type)},
                    {"width", port.width}});
  return list;
}

Json describe_parameter(const catalog::Parameter& parameter) {
  Json json{{"name", parameter.name}, {"help", parameter.help}, {"default", parameter.default_text}, {"kind", "flag"}};
  if (const auto* choice = std::get_if<catalog::Choice>(&parameter.kind))
    json.update({{"kind", "choice"}, {"words", choice->words}});
  if (const auto* numbers = std::get_if<catalog::Numbers>(&parameter.kind)) {
    json.update({{"kind", "number"},
                 {"count", numbers->may_be_each ? 0 : numbers->count},
                 {"whole", numbers->whole},
                 {"excludes_least", numbers->excludes_least}});
    if (std::isfinite(numbers->least)) json["least"] = numbers->least;
    if (std::isfinite(numbers->most)) json["most"] = numbers->most;
  }
  return json;
}

}  // namespace

Json describe(const catalog::Entry& entry) {
  Json parameters = Json::array();
  for (const catalog::Parameter& parameter : entry.parameters) parameters.push_back(describe_parameter(parameter));
  return {{"name", entry.name},
          {"summary", entry.summary},
          {"inputs", describe_ports(entry.inputs)},
          {"outputs", describe_ports(entry.outputs)},
          {"parameters", parameters},
          {"nodes", entry.nodes}};
}

Json describe(const Diagnostic& diagnostic) {
  Json json{{"message", diagnostic.message}};
  if (diagnostic.node) json["node"] = *diagnostic.node;
  if (!diagnostic.pointer.empty()) json["pointer"] = diagnostic.pointer;
  if (!diagnostic.part.empty())
    json.update({{"part", diagnostic.part}, {"line", diagnostic.line}, {"column", diagnostic.column}});
  return json;
}

}  // namespace weft::server
