#include "services/driver/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace weft::driver {
namespace {

constexpr int bar_width = 24;
constexpr std::chrono::milliseconds draw_interval{100};
constexpr std::chrono::seconds log_interval{10};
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
  if (event.kind != Event::Kind::computed || counts_steps_) return;
  Pass& own = passes_.try_emplace(event.phase, Pass{event.started}).first->second;
  own.done += event.end - event.begin;
  const Pass pass = own;
  if (knows_total_ && pass.done >= event.total) passes_.erase(event.phase);  // A loop may come to it again.
  if (listener_)
    return listener_(
        (static_cast<double>(event.phase) + static_cast<double>(pass.done) / static_cast<double>(event.total)) /
        static_cast<double>(phases_));
  draw(fmt::format("{}/{} ", event.phase + 1, phases_), pass, 0,
       knows_total_ ? std::optional(event.total) : std::nullopt, "items");
}

void ProgressBar::advance(double share, std::int64_t done, std::string_view unit) {
  if (listener_) return listener_(share);
  draw("", {loop_.started, done}, 0,
       share > 0 ? std::optional<std::int64_t>(std::llround(static_cast<double>(done) / share)) : std::nullopt, unit);
}

std::int64_t ProgressBar::enter(runtime::LoopState& state) {
  loop_ = {Clock::now(), state.done};
  return pace_.start(state);
}

// The count of a loop that can stop itself is only a limit.
std::int64_t ProgressBar::visit(const runtime::LoopState& state) {
  counts_steps_ = !state.has_ended();
  const bool knows_count = state.arrays.program().graph.as_integer(state.loop.stop) == 0;
  if (!listener_) {
    draw("", {loop_.started, state.done}, loop_.done, knows_count ? std::optional(state.count) : std::nullopt, "steps");
  } else if (knows_count && counts_steps_) {
    listener_(static_cast<double>(state.done) / static_cast<double>(state.count));
  }
  return pace_.next(state);
}

void ProgressBar::draw(const std::string& prefix, const Pass& pass, std::int64_t skipped,
                       std::optional<std::int64_t> total, std::string_view unit) {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + (is_seen() ? draw_interval : log_interval);
  const double rate =
      static_cast<double>(pass.done - skipped) / std::chrono::duration<double>(now - pass.started).count();
  std::string line = fmt::format("{} {}, {}/s", format_count(static_cast<double>(pass.done)), unit, format_count(rate));
  if (total) {
    const auto left = std::llround(static_cast<double>(*total - pass.done) / rate);
    const double part = static_cast<double>(pass.done) / static_cast<double>(*total);
    line =
        fmt::format("[{:{}}] {:3.0f}%  {}, {}:{:02} left", std::string(static_cast<std::size_t>(part * bar_width), '#'),
                    bar_width, 100 * part, line, left / 60, left % 60);
  }
  is_drawn_ = is_seen();
  std::fputs((is_drawn_ ? wipe + prefix + line : prefix + line + "\n").c_str(), stderr);
}

}  // namespace weft::driver
