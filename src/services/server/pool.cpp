#include "services/server/pool.hpp"

#include <poll.h>
#include <sys/socket.h>

#include "base/cores.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "services/driver/devices.hpp"
#include "services/server/errors.hpp"
#include "services/workers/worker.hpp"

namespace weft::server {
namespace {

using Breach = workers::Watchdog::Breach;
using Clock = std::chrono::steady_clock;

constexpr std::size_t max_idle = 8;
constexpr std::size_t max_streams = 16;
constexpr double max_quick_seconds = 120;
constexpr std::chrono::milliseconds watch_interval{20};
// An abandoned order gets this long to finish before its worker is killed, which may save starting another.
constexpr std::chrono::milliseconds grace{500};

std::size_t width_of(Pool::Lane lane) {
  if (lane == Pool::Lane::job) return std::numeric_limits<std::size_t>::max();
  return lane == Pool::Lane::stream ? max_streams : std::clamp<std::size_t>(allowed_cores().size(), 4, max_idle);
}

}  // namespace

struct Pool::Worker : workers::Worker {
  explicit Worker(const Settings& settings)
      : workers::Worker({.command = {"/proc/self/exe", "server-worker"},
                         .environment = {{"WEFT_TOKEN", std::nullopt}, {"TMPDIR", (settings.state / "spool").string()}},
                         .output = STDERR_FILENO}) {
    const timeval timeout{static_cast<time_t>(max_quick_seconds), 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(channel.descriptor(), SOL_SOCKET, option, &timeout, sizeof timeout);
  }

  // Unlifted OpenCL C is unchecked and may corrupt memory, so a worker that ran some is reused only for that program.
  std::string reserved_for;
};

class Pool::Turn {
 public:
  Turn(Pool& pool, const Order& order) : pool_(pool) {
    const std::size_t width = width_of(order.lane);
    std::unique_lock lock(pool.mutex_);
    line_ = &pool.turns_[order.lane];
    own_ = line_->insert(line_->end(), this);
    while (!pool.freed_.wait_for(lock, watch_interval,
                                 [&] { return std::cmp_less(std::distance(line_->begin(), own_), width); })) {
      if (!pool.stop_.stop_requested() && !(order.is_unwanted && order.is_unwanted())) continue;
      line_->erase(own_);
      throw Cancelled();
    }
    ++pool.busy_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock(pool_.mutex_);
    line_->erase(own_);
    --pool_.busy_;
    pool_.freed_.notify_all();
  }

 private:
  Pool& pool_;
  std::list<const Turn*>* line_;
  std::list<const Turn*>::iterator own_;
};

Pool::Pool(const Settings& settings, std::stop_token stop) : settings_(settings), stop_(std::move(stop)) {
  idle_.push_back(std::make_unique<Worker>(settings));
}

Pool::~Pool() = default;

Pool::Counts Pool::counts() const {
  const std::lock_guard lock(mutex_);
  return {idle_.size(), busy_, killed_};
}

std::unique_ptr<Pool::Worker> Pool::take(const std::string& program) {
  std::unique_lock lock(mutex_);
  idle_.remove_if([](const auto& worker) { return worker->process.has_ended(); });
  for (const std::string& wanted : {program, std::string()}) {
    const auto found = std::ranges::find(idle_, wanted, &Worker::reserved_for);
    if (found == idle_.end()) continue;
    std::unique_ptr<Worker> worker = std::move(*found);
    idle_.erase(found);
    return worker;
  }
  lock.unlock();
  return std::make_unique<Worker>(settings_);
}

Bundle Pool::supervise(Worker& worker, const Order& order) const {
  const double limit =
      order.lane == Lane::quick ? std::min(settings_.run_seconds, max_quick_seconds) : settings_.run_seconds;
  workers::Watchdog watchdog(worker, {.seconds = limit, .memory = settings_.worker_memory});
  for (Clock::time_point last_wanted = Clock::now();;) {
    if (pollfd watched{worker.channel.descriptor(), POLLIN}; poll(&watched, 1, watch_interval.count()) > 0) {
      std::optional<Packet> packet = worker.channel.receive();
      if (!packet)
        fail("the program has crashed: its process {}",
             worker.process.ends_within(grace) ? worker.process.ending() : "no longer answers");
      Bundle reply = bundle_of(std::move(*packet));
      if (!reply.head.contains("progress")) return reply;
      if (order.on_progress) order.on_progress(reply.head["progress"]);
    }
    if (!order.is_unwanted || !order.is_unwanted()) last_wanted = Clock::now();
    if (stop_.stop_requested() || Clock::now() - last_wanted > (order.lane == Lane::job ? watch_interval : grace))
      throw Cancelled();
    const Breach breach = watchdog.check();
    if (breach == Breach::time) fail("the program has passed the server's time limit of {} s", limit);
    if (breach == Breach::memory)
      fail("the program has passed the server's memory limit of {}", format_bytes(settings_.worker_memory));
  }
}

Bundle Pool::ask(Order order) {
  const Turn turn(*this, order);
  const std::string program = fingerprint(order.bundle.head.value("program", ""));
  std::unique_ptr<Worker> worker = take(program);
  Bundle reply;
  try {
    worker->channel.send(packet_of(order.bundle), std::exchange(order.descriptors, {}));
    reply = supervise(*worker, order);
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    ++killed_;
    throw;
  }
  if (reply.head.erase("runs_as_written") > 0) worker->reserved_for = program;
  // Do not reuse a worker that still holds much memory: it would count against the next run's limit.
  if (worker->process.resident_bytes() < settings_.worker_memory / 2) {
    const std::lock_guard lock(mutex_);
    idle_.push_front(std::move(worker));
    if (idle_.size() > max_idle) {
      worker = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  if (!reply.head.contains("error")) return reply;
  if (reply.head["is_refusal"] == true) throw InputError(reply.head["error"]);
  throw RunError(reply.head["error"]);
}

}  // namespace weft::server
