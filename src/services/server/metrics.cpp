#include "services/server/metrics.hpp"

#include <fmt/core.h>

namespace weft::server {

std::string format_metric(std::string_view name, std::string_view type, std::string_view help,
                          const std::map<std::string, double>& values) {
  std::string text = fmt::format("# HELP weft_{0} {1}\n# TYPE weft_{0} {2}\n", name, help, type);
  for (const auto& [labels, value] : values) text += fmt::format("weft_{}{} {}\n", name, labels, value);
  return text;
}

void RequestCounts::add(const std::string& route, int status, double seconds) {
  const std::lock_guard lock(mutex_);
  ++requests_[fmt::format(R"({{route="{}",status="{}"}})", route, status)];
  seconds_[fmt::format(R"({{route="{}"}})", route)] += seconds;
}

std::string RequestCounts::format() const {
  const std::lock_guard lock(mutex_);
  return format_metric("requests_total", "counter", "Requests that have been answered.", requests_) +
         format_metric("request_seconds_total", "counter", "The time that they have taken.", seconds_);
}

}  // namespace weft::server
