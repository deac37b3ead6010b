#include "runtime/ranks/world.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/fork.hpp"
#include "runtime/ranks/mpi_library.hpp"

namespace weft::runtime {
namespace {

constexpr std::int64_t alarm_tag = -1;

// Between the tag of an announcement and the one under which it travels, either way.
constexpr std::int64_t mirrored(std::int64_t tag) { return -2 - tag; }

// Variables with the number of processes launched. Slurm's is last, since another launcher may run in a Slurm step.
constexpr std::array launcher_sizes{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
                                    "SLURM_STEP_NUM_TASKS"};

// Under a launcher that it does not know, MPI makes each process rank 0 of 1.
void expect_whole_launch(int ranks) {
  for (const char* name : launcher_sizes) {
    const std::optional<std::string> launched = environment(name);
    if (!launched) continue;
    if (std::strtol(launched->c_str(), nullptr, 10) <= ranks) return;
    if (std::string_view(name).starts_with("SLURM"))
      refuse("srun has started these tasks without MPI, so each would do all the work; use 'srun --mpi=pmix'");
    refuse(
        "the launcher has started {} processes ({}), but MPI has joined only {}, so each would do all the work; name "
        "the launcher's own MPI library in WEFT_MPI_LIBRARY",
        *launched, name, ranks);
  }
}

std::chrono::duration<double> stall_time() {
  const std::string word = environment("WEFT_STALL").value_or("60");
  char* end = nullptr;
  const double seconds = std::strtod(word.c_str(), &end);
  if (*end != 0 || !(seconds >= 1)) refuse("WEFT_STALL must be a number of seconds, at least 1, not '{}'", word);
  return std::chrono::duration<double>(seconds);
}

}  // namespace

World::World() : forks_(fork_count()) {
  if (has_launcher()) {
    load_mpi()({std::bind_front(&World::deliver, this), stall_time()}, transport_);
    communicator().while_waiting = [this] { throw_if_stopped(); };
    transport_->listen();
  }
  expect_whole_launch(size());
}

// A forked child is no rank.
World::~World() {
  if (fork_count() != forks_) std::ignore = transport_.release();
}

void World::raise_alarm(const Failure& failure) { send(0, alarm_tag, pack(failure)); }

std::future<void> World::send(int to, std::int64_t tag, Packet packet) {
  if (to != rank()) return transport_->send(to, tag, std::move(packet));
  for (Buffer& array : packet.arrays) array = array.clone();
  deliver(to, tag, std::move(packet));
  std::promise<void> sent;
  sent.set_value();
  return sent.get_future();
}

std::vector<std::future<void>> World::announce(std::int64_t tag, const Packet& packet) {
  return pass_down(mirrored(tag), packet);
}

std::vector<std::future<void>> World::pass_down(std::int64_t tag, const Packet& packet) {
  std::vector<std::future<void>> sent;
  for (auto step = static_cast<int>(std::bit_ceil(rank() + 1U)); rank() + step < size(); step *= 2)
    sent.push_back(send(rank() + step, tag, packet));
  return sent;
}

void World::deliver(int from, std::int64_t tag, Packet packet) {
  if (tag < alarm_tag) {
    pass_down(tag, packet);
    from = 0;
    tag = mirrored(tag);
  }
  std::unique_lock lock(mutex_);
  if (tag == alarm_tag) {
    if (failure_) return;
    failure_ = unpack<Failure>(packet);
    lock.unlock();
    pass_down(alarm_tag, packet);
    stop_.request_stop();
    return;
  }
  mail_.emplace(std::pair(from, tag), std::move(packet));
  if (const auto waiter = waiting_.find({from, tag}); waiter != waiting_.end()) waiter->second->notify_one();
}

Packet World::receive(int from, std::int64_t tag) {
  for (;;) {
    if (std::optional<Packet> packet = receive_within(from, tag, std::chrono::hours(1))) return std::move(*packet);
  }
}

// Each waiter has its own condition variable, since rank 0 may have thousands of waiting threads.
std::optional<Packet> World::receive_within(int from, std::int64_t tag, std::chrono::milliseconds time) {
  const std::pair address(from, tag);
  std::condition_variable_any has_come;
  std::unique_lock lock(mutex_);
  if (!waiting_.emplace(address, &has_come).second) bug("two threads wait for one packet");
  std::optional<Packet> packet;
  if (has_come.wait_for(lock, stop_.get_token(), time, [&] { return mail_.contains(address); }))
    packet = std::move(mail_.extract(mail_.lower_bound(address)).mapped());
  waiting_.erase(address);
  lock.unlock();
  throw_if_stopped();
  return packet;
}

std::optional<std::pair<int, Packet>> World::receive_any(std::int64_t tag) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(mail_, tag, [](const auto& entry) { return entry.first.second; });
  if (found == mail_.end()) return std::nullopt;
  auto entry = mail_.extract(found);
  return std::pair(entry.key().first, std::move(entry.mapped()));
}

void World::throw_if_stopped() const {
  if (!stop_.stop_requested()) return;
  const std::lock_guard lock(mutex_);
  if (failure_) failure_->raise();
  throw Cancelled();
}

}  // namespace weft::runtime
