#include "services/server/work/describe.hpp"

#include <cmath>
#include <regex>
#include <sstream>

namespace weft::server {
namespace {

using client::Json;

constexpr std::size_t max_searched = 2000;  // std::regex can overflow the stack on a long line.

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
                 {"count", numbers->count},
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
          {"parameters", parameters}};
}

// Parses the error formats that docs/graphs.md specifies. Only a message's first line names the node.
Json diagnostics_in(const std::string& message) {
  const std::regex node(R"(^the graph: (?:/[^:]*: )?node (-?\d{1,18}) )");
  const std::regex pointer(R"(^the graph: (/[^:]*): )");
  const std::regex position(R"(\b(body|extra), line (\d{1,9}), column (\d{1,9}): )");
  Json common = Json::object();
  Json list = Json::array();
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) {
    const std::string start = line.substr(0, max_searched);
    std::smatch found;
    if (list.empty() && std::regex_search(start, found, node)) common["node"] = std::stoll(found[1]);
    if (list.empty() && std::regex_search(start, found, pointer)) common["pointer"] = found[1];
    Json& diagnostic = list.emplace_back(common);
    diagnostic["message"] = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (std::regex_search(start, found, position))
      diagnostic.update({{"part", found[1]}, {"line", std::stoi(found[2])}, {"column", std::stoi(found[3])}});
  }
  return list;
}

}  // namespace weft::server
