#include "services/driver/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace weft::driver {
namespace {

constexpr int bar_width = 24;
constexpr std::chrono::milliseconds draw_interval{100};
constexpr const char* wipe = "\r\033[K";

std::string format_count(double count) {
  std::string_view prefixes = " kMGT";
  for (; count >= 999.5 && prefixes.size() > 1; count /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.3g}{}", count, prefixes.substr(0, prefixes[0] == ' ' ? 0 : 1));
}

}  // namespace

bool ProgressBar::is_seen() { return isatty(STDERR_FILENO) != 0; }

ProgressBar::~ProgressBar() {
  if (is_drawn_) std::fputs(wipe, stderr);
}

void ProgressBar::update(const Event& event) {
  if (event.kind != Event::Kind::computed) return;
  Pass& own = passes_.try_emplace(event.phase, Pass{event.started}).first->second;
  own.done += event.end - event.begin;
  const auto [started, done] = own;
  if (knows_total_ && done >= event.total) passes_.erase(event.phase);  // A loop may come to it again.
  if (listener_)
    return listener_((static_cast<double>(event.phase) + static_cast<double>(done) / static_cast<double>(event.total)) /
                     static_cast<double>(phases_));
  if (event.ended < next_draw_) return;
  next_draw_ = event.ended + draw_interval;

  const double rate = static_cast<double>(done) / std::chrono::duration<double>(event.ended - started).count();
  std::string line = fmt::format("{} items, {}/s", format_count(static_cast<double>(done)), format_count(rate));
  if (knows_total_) {
    const auto left = std::llround(static_cast<double>(event.total - done) / rate);
    const double part = static_cast<double>(done) / static_cast<double>(event.total);
    line =
        fmt::format("[{:{}}] {:3.0f}%  {}, {}:{:02} left", std::string(static_cast<std::size_t>(part * bar_width), '#'),
                    bar_width, 100 * part, line, left / 60, left % 60);
  }
  std::fputs(fmt::format("{}{}/{} {}", wipe, event.phase + 1, phases_, line).c_str(), stderr);
  is_drawn_ = true;
}

}  // namespace weft::driver
