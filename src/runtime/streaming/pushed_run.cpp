#include "runtime/streaming/pushed_run.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"

namespace weft::runtime {
namespace {

// How many bytes an input may run ahead of the streamable prefix. It is small, so that the data stays in a cache.
constexpr std::uint64_t max_backlog = 2 << 20;
constexpr std::size_t most_spool_memory = 16 << 20;

}  // namespace

PushedRun::PushedRun(std::shared_ptr<DeviceSet> device_set, std::vector<Argument> arguments,
                     const std::map<std::string, Extents>& pushed, Streams streams)
    : device_set_(std::move(device_set)), arguments_(std::move(arguments)), streams_(std::move(streams)) {
  const ir::Program& program = device_set_->prepared().plan.program;
  const std::size_t limit = device_set_->options().memory;
  const std::size_t spool_memory =
      limit > 0 ? std::min(most_spool_memory, limit / 4 / std::max<std::size_t>(pushed.size(), 1)) : most_spool_memory;
  std::vector<std::string> names;
  std::set<ir::ArrayId> arriving;
  for (const ir::ArrayId array : ir::inputs_of(program)) {
    const auto& input = std::get<ir::Input>(program.definition_of(array).operation);
    names.push_back(input.name);
    if (!pushed.contains(input.name)) continue;
    const auto [type, shape] = ir::port_type(program[array], input.is_complex);
    const Extents& row = pushed.at(input.name);
    if (streams_.sources.contains(input.name)) refuse("'{}' is given twice", input.name);
    if (row.size() + 1 != shape.size() || element_count(type, row) == 0)
      refuse("'{}' has {} axes, so it cannot be pushed in rows of the shape {}", input.name, shape.size(),
             format_extents(row));
    inputs_.try_emplace(input.name, array, type, row, element_count(type, row) * size_of(type),
                        std::make_unique<Spool>(spool_memory));
    arriving.insert(array);
  }
  for (const std::string& name : std::views::keys(pushed)) {
    if (!inputs_.contains(name)) refuse("{}", unknown_name("input", name, names));
  }
  state_.prefix = find_streamable_prefix(*device_set_, arriving, streams_.sinks);
  if (state_.prefix) follower_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

void PushedRun::throw_any_error() const {
  if (error_) std::rethrow_exception(error_);
  if (device_set_->options().stop.stop_requested()) throw Cancelled();
}

void PushedRun::push(const std::string& port, const Buffer& elements) {
  const auto found = inputs_.find(port);
  if (found == inputs_.end()) refuse("'{}' is not an input that is pushed", port);
  PushedInput& pushed_input = found->second;
  if (elements.dtype() != pushed_input.type)
    refuse("'{}' takes {}, but is given {}", port, name_of(pushed_input.type), name_of(elements.dtype()));
  std::unique_lock lock(mutex_);
  if (has_ended_) refuse("'{}' is pushed to after the stream has finished", port);
  changed_.wait(lock, [&] { return !state_.prefix || error_ || pushed_input.size - pushed_input.seen < max_backlog; });
  throw_any_error();
  lock.unlock();
  pushed_input.spool->append({elements.data(), elements.byte_size()});
  lock.lock();
  pushed_input.size += elements.byte_size();
  changed_.notify_all();
}

// Offers the rows pushed so far as sources. Until the end, inputs that share an extent are cut to the shortest.
void PushedRun::offer(bool has_ended) {
  const ir::Program& program = device_set_->prepared().plan.program;
  for (auto& [name, pushed_input] : inputs_) {
    if (has_ended && pushed_input.size % pushed_input.row_bytes != 0)
      refuse("'{}' ends after {} bytes, in the middle of a row of {}", name, pushed_input.size, pushed_input.row_bytes);
    std::uint64_t rows = pushed_input.size / pushed_input.row_bytes;
    for (const PushedInput& other : std::views::values(inputs_)) {
      if (!has_ended && program[other.array].shape[0] == program[pushed_input.array].shape[0])
        rows = std::min(rows, other.size / other.row_bytes);
    }
    Extents extents = pushed_input.row;
    extents.insert(extents.begin(), static_cast<std::int64_t>(rows));
    streams_.sources[name] = {pushed_input.type, extents, std::bind_front(&Spool::read, pushed_input.spool.get())};
    pushed_input.seen = pushed_input.size;
  }
}

void PushedRun::follow(const std::stop_token& stop) {
  std::stop_source either;
  const auto pass_on = [&] { either.request_stop(); };
  const std::stop_callback from_owner(stop, pass_on);
  const std::stop_callback from_job(device_set_->options().stop, pass_on);
  const auto has_news = [&] {
    return has_ended_ || std::ranges::any_of(std::views::values(inputs_), [](const PushedInput& pushed_input) {
             return pushed_input.size > pushed_input.seen;
           });
  };
  try {
    while (true) {
      {
        std::unique_lock lock(mutex_);
        if (!changed_.wait(lock, either.get_token(), has_news)) throw Cancelled();
        if (has_ended_) return;
        offer(false);
        changed_.notify_all();
      }
      run_prefix(*device_set_, arguments_, streams_, either.get_token(), state_);
      for (const PushedInput& pushed_input : std::views::values(inputs_))
        pushed_input.spool->discard(state_.unneeded[pushed_input.array] * pushed_input.row_bytes);
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    error_ = std::current_exception();
    changed_.notify_all();
  }
}

JobResults PushedRun::finish() {
  if (const std::lock_guard lock(mutex_); std::exchange(has_ended_, true)) refuse("the stream has finished already");
  changed_.notify_all();
  if (follower_.joinable()) follower_.join();
  throw_any_error();
  offer(true);
  return run(*device_set_, arguments_, streams_, device_set_->options().stop, state_);
}

}  // namespace weft::runtime
