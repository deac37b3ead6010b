#include "cli/report.hpp"

#include <nlohmann/json.hpp>

namespace weft::cli {

std::string to_json(const Report& report) {
  using Json = nlohmann::ordered_json;
  const Json worker{{"device", report.device}, {"items", report.items}};
  const Json json{{"compile_seconds", report.compile_seconds},
                  {"run_seconds", report.run_seconds},
                  {"kernels", report.kernels},
                  {"compiled", report.compiled},
                  {"workers", Json::array({worker})}};
  return json.dump(2) + "\n";
}

}  // namespace weft::cli
