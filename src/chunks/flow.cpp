#include "chunks/flow.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"

namespace weft::chunks {
namespace {

// How far an input may run ahead of the head, in bytes.
constexpr std::uint64_t max_backlog = 32 << 20;

}  // namespace

Flow::Flow(std::shared_ptr<Team> team, std::vector<Argument> arguments, const std::map<std::string, Extents>& pushed,
           Streams streams)
    : team_(std::move(team)), arguments_(std::move(arguments)), streams_(std::move(streams)) {
  const ir::Program& program = team_->script().plan.program;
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
    spools_.try_emplace(input.name, array, type, row, element_count(type, row) * size_of(type));
    arriving.insert(array);
  }
  for (const std::string& name : std::views::keys(pushed)) {
    if (!spools_.contains(name)) refuse("{}", unknown_name("input", name, names));
  }
  ledger_.head = find_head(*team_, arriving, streams_.sinks);
  if (ledger_.head) follower_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

void Flow::throw_any_error() const {
  if (error_) std::rethrow_exception(error_);
  if (team_->options().stop.stop_requested()) throw Cancelled();
}

void Flow::push(const std::string& port, const Buffer& elements) {
  const auto found = spools_.find(port);
  if (found == spools_.end()) refuse("'{}' is not an input that is pushed", port);
  Spool& spool = found->second;
  if (elements.dtype() != spool.type)
    refuse("'{}' takes {}, but is given {}", port, name_of(spool.type), name_of(elements.dtype()));
  std::unique_lock lock(mutex_);
  if (has_ended_) refuse("'{}' is pushed to after the stream has finished", port);
  changed_.wait(lock, [&] { return !ledger_.head || error_ || spool.size - spool.seen < max_backlog; });
  throw_any_error();
  lock.unlock();
  spool.file.write(spool.size, {elements.data(), elements.byte_size()});
  lock.lock();
  spool.size += elements.byte_size();
  changed_.notify_all();
}

// Makes the spools sources, of the rows that they have. Until the end, those that share an extent get the shortest.
void Flow::offer(bool has_ended) {
  const ir::Program& program = team_->script().plan.program;
  for (auto& [name, spool] : spools_) {
    if (has_ended && spool.size % spool.row_bytes != 0)
      refuse("'{}' ends after {} bytes, in the middle of a row of {}", name, spool.size, spool.row_bytes);
    std::uint64_t rows = spool.size / spool.row_bytes;
    for (const Spool& other : std::views::values(spools_)) {
      if (!has_ended && program[other.array].shape[0] == program[spool.array].shape[0])
        rows = std::min(rows, other.size / other.row_bytes);
    }
    Extents extents = spool.row;
    extents.insert(extents.begin(), static_cast<std::int64_t>(rows));
    streams_.sources[name] = {spool.type, extents, [&own = spool](std::uint64_t offset, std::span<std::byte> to) {
                                if (offset < own.discarded) bug("a part of a stream is read after it was let go");
                                own.file.read(offset, to);
                              }};
    spool.seen = spool.size;
  }
}

void Flow::follow(const std::stop_token& stop) {
  std::stop_source either;
  const auto pass_on = [&] { either.request_stop(); };
  const std::stop_callback from_owner(stop, pass_on);
  const std::stop_callback from_job(team_->options().stop, pass_on);
  const auto has_news = [&] {
    return has_ended_ ||
           std::ranges::any_of(std::views::values(spools_), [](const Spool& spool) { return spool.size > spool.seen; });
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
      for (Spool& spool : std::views::values(spools_)) {
        spool.discarded = std::max(spool.discarded, ledger_.unneeded[spool.array] * spool.row_bytes);
        spool.file.discard(spool.discarded);
      }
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
