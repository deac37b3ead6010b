// Figures in Prometheus's text format.
#pragma once

#include <map>
#include <mutex>
#include <string>

namespace weft::server {

/// The keys of `values` are label sets, such as `{state="done"}`, or empty.
std::string format_metric(std::string_view name, std::string_view type, std::string_view help,
                          const std::map<std::string, double>& values);

/// Threads may share it.
class RequestCounts {
 public:
  void add(const std::string& route, int status, double seconds);
  std::string format() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, double> requests_;
  std::map<std::string, double> seconds_;
};

}  // namespace weft::server
