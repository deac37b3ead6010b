#include "services/driver/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace weft::driver {

using Json = nlohmann::ordered_json;

std::string to_json(const Report& report) {
  Json workers = Json::array();
  for (const auto& [device, items] : report.workers) workers.push_back({{"device", device}, {"items", items}});
  const Json json{{"compile_seconds", report.compile_seconds},
                  {"run_seconds", report.run_seconds},
                  {"kernels", report.kernels},
                  {"compiled", report.compiled},
                  {"workers", workers}};
  return json.dump(2) + "\n";
}

std::string to_trace(std::vector<Event> events, std::span<const JobResults::Share> workers) {
  using Time = std::chrono::steady_clock::time_point;
  constexpr std::array verbs{"read", "compute", "write", "fail"};
  constexpr std::size_t rows_of_a_kind = 100;
  std::ranges::sort(events, {}, &Event::started);
  const auto microseconds = [](Time from, Time to) {
    return std::chrono::duration<double, std::micro>(to - from).count();
  };
  Json list = Json::array();
  const auto name = [&](const char* what, std::size_t process, std::size_t row, const std::string& text) {
    list.push_back({{"ph", "M"}, {"name", what}, {"pid", process + 1}, {"tid", row + 1}, {"args", {{"name", text}}}});
  };
  for (std::size_t k = 0; k <= workers.size(); ++k)
    name("process_name", k, 0, k < workers.size() ? workers[k].device : "output");

  std::map<std::pair<std::size_t, Event::Kind>, std::vector<Time>> ends;  // Slices that overlap need a row each.
  for (const Event& event : events) {
    const auto kind = static_cast<std::size_t>(event.kind);
    const std::size_t process = event.kind == Event::Kind::written ? workers.size() : event.worker;
    std::vector<Time>& rows = ends[{process, event.kind}];
    const std::size_t free = std::ranges::find_if(rows, [&](Time end) { return end <= event.started; }) - rows.begin();
    const std::size_t row = (process * verbs.size() + kind) * rows_of_a_kind + free;
    if (free == rows.size()) name("thread_name", process, row, verbs.at(kind));
    (free == rows.size() ? rows.emplace_back() : rows[free]) = event.ended;
    list.push_back({{"ph", "X"},
                    {"name", fmt::format("{} phase {}", verbs.at(kind), event.phase)},
                    {"pid", process + 1},
                    {"tid", row + 1},
                    {"ts", microseconds(events[0].started, event.started)},
                    {"dur", microseconds(event.started, event.ended)},
                    {"args", {{"begin", event.begin}, {"end", event.end}}}});
  }
  return Json{{"traceEvents", list}}.dump() + "\n";
}

}  // namespace weft::driver
