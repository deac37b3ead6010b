#include "chunks/flow.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"

namespace weft::chunks {
namespace {

// How far an input may run ahead of the head, in bytes. With what the head is at work on, it stays in a cache.
constexpr std::uint64_t max_backlog = 2 << 20;
constexpr std::size_t most_spool_memory = 16 << 20;

}  // namespace

Flow::Flow(std::shared_ptr<Team> team, std::vector<Argument> arguments, const std::map<std::string, Extents>& pushed,
           Streams streams)
    : team_(std::move(team)), arguments_(std::move(arguments)), streams_(std::move(streams)) {
  const ir::Program& program = team_->script().plan.program;
  const std::size_t limit = team_->options().memory;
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
    inlets_.try_emplace(input.name, array, type, row, element_count(type, row) * size_of(type),
                        std::make_unique<Spool>(spool_memory));
    arriving.insert(array);
  }
  for (const std::string& name : std::views::keys(pushed)) {
    if (!inlets_.contains(name)) refuse("{}", unknown_name("input", name, names));
  }
  ledger_.head = find_head(*team_, arriving, streams_.sinks);
  if (ledger_.head) follower_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

void Flow::throw_any_error() const {
  if (error_) std::rethrow_exception(error_);
  if (team_->options().stop.stop_requested()) throw Cancelled();
}

void Flow::push(const std::string& port, const Buffer& elements) {
  const auto found = inlets_.find(port);
  if (found == inlets_.end()) refuse("'{}' is not an input that is pushed", port);
  Inlet& inlet = found->second;
  if (elements.dtype() != inlet.type)
    refuse("'{}' takes {}, but is given {}", port, name_of(inlet.type), name_of(elements.dtype()));
  std::unique_lock lock(mutex_);
  if (has_ended_) refuse("'{}' is pushed to after the stream has finished", port);
  changed_.wait(lock, [&] { return !ledger_.head || error_ || inlet.size - inlet.seen < max_backlog; });
  throw_any_error();
  lock.unlock();
  inlet.spool->append({elements.data(), elements.byte_size()});
  lock.lock();
  inlet.size += elements.byte_size();
  changed_.notify_all();
}

// Makes the inlets sources, of the rows that they have. Until the end, those that share an extent get the shortest.
void Flow::offer(bool has_ended) {
  const ir::Program& program = team_->script().plan.program;
  for (auto& [name, inlet] : inlets_) {
    if (has_ended && inlet.size % inlet.row_bytes != 0)
      refuse("'{}' ends after {} bytes, in the middle of a row of {}", name, inlet.size, inlet.row_bytes);
    std::uint64_t rows = inlet.size / inlet.row_bytes;
    for (const Inlet& other : std::views::values(inlets_)) {
      if (!has_ended && program[other.array].shape[0] == program[inlet.array].shape[0])
        rows = std::min(rows, other.size / other.row_bytes);
    }
    Extents extents = inlet.row;
    extents.insert(extents.begin(), static_cast<std::int64_t>(rows));
    streams_.sources[name] = {inlet.type, extents, std::bind_front(&Spool::read, inlet.spool.get())};
    inlet.seen = inlet.size;
  }
}

void Flow::follow(const std::stop_token& stop) {
  std::stop_source either;
  const auto pass_on = [&] { either.request_stop(); };
  const std::stop_callback from_owner(stop, pass_on);
  const std::stop_callback from_job(team_->options().stop, pass_on);
  const auto has_news = [&] {
    return has_ended_ ||
           std::ranges::any_of(std::views::values(inlets_), [](const Inlet& inlet) { return inlet.size > inlet.seen; });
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
      run_head(*team_, arguments_, streams_, either.get_token(), ledger_);
      for (const Inlet& inlet : std::views::values(inlets_))
        inlet.spool->discard(ledger_.unneeded[inlet.array] * inlet.row_bytes);
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    error_ = std::current_exception();
    changed_.notify_all();
  }
}

JobResults Flow::finish() {
  if (const std::lock_guard lock(mutex_); std::exchange(has_ended_, true)) refuse("the stream has finished already");
  changed_.notify_all();
  if (follower_.joinable()) follower_.join();
  throw_any_error();
  offer(true);
  return run(*team_, arguments_, streams_, team_->options().stop, ledger_);
}

}  // namespace weft::chunks
