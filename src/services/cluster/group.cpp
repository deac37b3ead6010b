#include "services/cluster/group.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::cluster {
namespace {

using Kind = WorkerEntry::Kind;

// Timeouts count ticks, not wall-clock time, so that suspending the whole job does not make its workers look stalled.
constexpr std::chrono::milliseconds tick{100};
constexpr double default_stall_seconds = 60;
constexpr std::size_t max_backlog = 100'000;

bool uses_processor(const WorkerEntry& worker) {
  const std::vector<std::string> kind = worker.words("pe");
  return worker.kind != Kind::control && (kind.empty() || kind[0] == "cpu");
}

Rows rows_of(runtime::Range range) { return {range.begin, range.length()}; }

}  // namespace

struct Group::Worker {
  enum class State : std::uint8_t { starting, idle, busy, leaving, gone };

  int number;
  std::string name;
  WorkerEntry entry;
  modules::Queue in{};
  modules::Queue out{};
  Descriptor memory = modules::make_shared_memory();
  std::deque<Message> backlog{};
  State state = State::starting;
  bool is_listed = true;  // False once an edit has removed it from the configuration.
  bool is_awaited = false;
  bool awaits_round = false;
  std::optional<Failure> failure{};
  std::optional<Process> process{};

  bool controls() const { return entry.kind == Kind::control; }
  void lose(const std::string& cause) {
    if (!failure) failure = {fmt::format("{} {}", name, cause)};
    process->kill();
    state = State::gone;
  }
};

Group::Group(Setup setup, std::stop_token stop)
    : setup_(std::move(setup)),
      stop_(std::move(stop)),
      arrays_(modules::make_shared_memory()),
      doorbell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      watcher_([this](const std::stop_token& own) { watch(own); }) {}

Group::~Group() = default;

void Group::wake() const { eventfd_write(doorbell_.get(), 1); }

void Group::arrange(const Configuration& configuration) {
  const GroupEntry& group = configuration.groups.at(setup_.place);
  const Lock lock(mutex_);
  identity_.group = setup_.place;
  identity_.groups = static_cast<int>(configuration.groups.size());
  identity_.of_group = rows_of(group.share);
  std::vector<Worker*> unmatched;
  for (const auto& worker : workers_) {
    if (worker->is_listed) unmatched.push_back(worker.get());
  }
  for (const WorkerEntry& entry : group.workers) {
    const auto known = std::ranges::find_if(unmatched, [&](const Worker* worker) {
      return worker->entry.target == entry.target && worker->entry.attributes == entry.attributes;
    });
    if (known == unmatched.end()) {
      start(entry, group);
    } else {
      (*known)->entry.share = entry.share;
      unmatched.erase(known);
    }
  }
  for (Worker* const worker : unmatched) {
    worker->is_listed = false;
    worker->entry.share = {};
    if (worker->state != Worker::State::gone) worker->state = Worker::State::leaving;
    post(*worker, {Message::APPEND});
  }
}

void Group::start(const WorkerEntry& entry, const GroupEntry& group) {
  const auto number = static_cast<int>(workers_.size());
  auto worker =
      std::make_unique<Worker>(number, fmt::format("worker {} ({}) of group {}", number, entry.name, group.id), entry);
  Process::Setup setup{.command = {entry.target}, .on_end = [this] { wake(); }};
  if (entry.kind == Kind::program) setup.command = {own_executable().string(), "worker", entry.target};
  if (worker->controls()) {
    std::ranges::copy(setup_.arguments, std::back_inserter(setup.command));
    identity_.control = number;
  }
  setup.inherited = {worker->in.descriptor(), worker->out.descriptor(), arrays_.descriptor(), worker->memory.get()};
  setup.environment[modules::link_variable] =
      fmt::format("{} {}", modules::protocol_version, fmt::join(setup.inherited, " "));
  Attributes attributes = setup_.overrides;
  attributes.insert(entry.attributes.begin(), entry.attributes.end());
  const std::int64_t sharers = std::max<std::int64_t>(std::ranges::count_if(group.workers, uses_processor), 1);
  attributes.emplace("threads", std::to_string(std::max<std::int64_t>(setup_.threads / sharers, 1)));
  for (const auto& [name, value] : attributes) setup.environment[modules::attribute_prefix + name] = value;
  worker->process.emplace(std::move(setup));
  workers_.push_back(std::move(worker));
  wake();
}

void Group::await_workers() {
  Lock lock(mutex_);
  const bool is_first = !std::exchange(has_begun_, true);
  wake();
  for (const auto& worker : workers_) {
    if (worker->controls() || (!is_first && worker->state != Worker::State::starting)) continue;
    if (await(lock, *worker, [&] { return worker->state == Worker::State::idle; }, false)) continue;
    if (is_first) worker->failure->raise();
    print_warning("an added worker is left out: " + worker->failure->message);
  }
}

std::size_t Group::size() const {
  const Lock lock(mutex_);
  return workers_.size();
}

WorkerEntry Group::entry(std::size_t worker) const {
  const Lock lock(mutex_);
  return workers_.at(worker)->entry;
}

std::string Group::name(std::size_t worker) const {
  const Lock lock(mutex_);
  return workers_.at(worker)->name;
}

bool Group::is_ready(std::size_t worker) const {
  const Lock lock(mutex_);
  const Worker::State state = workers_.at(worker)->state;
  return state == Worker::State::idle || state == Worker::State::busy;
}

int Group::own_memory(std::size_t worker) const {
  const Lock lock(mutex_);
  return workers_.at(worker)->memory.get();
}

void Group::throw_any_fault() const {
  if (fault_) fault_->raise();
  if (stop_.stop_requested()) throw Cancelled();
}

// Waits for `is_done`, and kills a worker that stalls or times out. Returns false if the worker is gone first.
bool Group::await(Lock& lock, Worker& worker, const std::function<bool()>& is_done, bool is_timed) {
  const double stall = worker.entry.number("stall", default_stall_seconds);
  const double timeout = is_timed ? worker.entry.number("timeout", 0) : 0;
  const auto has_news = [&] { return is_done() || worker.state == Worker::State::gone || fault_; };
  std::uint64_t used = 0;
  std::chrono::duration<double> idle{};
  worker.is_awaited = true;
  for (std::chrono::duration<double> all = tick; !changed_.wait_for(lock, stop_, tick, has_news); all += tick) {
    throw_any_fault();
    const std::uint64_t ticks = worker.process->ticks();
    idle += tick;
    if (std::exchange(used, ticks) != ticks) idle = {};
    if (idle.count() >= stall) worker.lose(fmt::format("has stalled: it has not used the processor for {} s", stall));
    if (timeout > 0 && all.count() >= timeout) worker.lose(fmt::format("has passed its timeout of {} s", timeout));
  }
  worker.is_awaited = false;
  throw_any_fault();
  return is_done();
}

void Group::ask(std::size_t worker, const Message& message) {
  Lock lock(mutex_);
  Worker& asked = *workers_.at(worker);
  if (asked.state == Worker::State::idle) asked.state = Worker::State::busy;
  post(asked, message);
  if (!await(lock, asked, [&] { return asked.state == Worker::State::idle; }, true)) asked.failure->raise();
}

std::optional<modules::Request> Group::next_request() {
  Lock lock(mutex_);
  const Worker& control = *workers_.at(identity_.control);
  changed_.wait(lock, stop_, [&] { return !requests_.empty() || control.state == Worker::State::gone || fault_; });
  throw_any_fault();
  if (control.state == Worker::State::gone && !control.process->has_succeeded()) control.failure->raise();
  if (requests_.empty()) return std::nullopt;
  modules::Request request = std::move(requests_.front());
  requests_.pop_front();
  return request;
}

void Group::answer(Rows rows) {
  const Lock lock(mutex_);
  post(*workers_.at(identity_.control), {modules::answer, 0, modules::bytes_of(rows)});
}

void Group::finish() {
  Lock lock(mutex_);
  has_begun_ = true;
  std::vector<Worker*> left;
  for (const auto& worker : workers_) {
    if (worker->state == Worker::State::gone) continue;
    worker->state = Worker::State::leaving;
    post(*worker, {Message::APPEND});
    left.push_back(worker.get());
  }
  wake();
  for (Worker* const worker : left) {
    await(lock, *worker, [] { return false; }, false);
    if (!worker->process->has_succeeded()) print_warning(worker->failure->message);
  }
}

void Group::post(Worker& worker, Message message) {
  if (worker.state == Worker::State::gone || (worker.backlog.empty() && worker.in.try_to_send(message))) return;
  if (worker.backlog.size() == max_backlog)
    refuse("{} has {} messages that it does not read", worker.name, max_backlog);
  worker.backlog.push_back(std::move(message));
  wake();
}

void Group::watch(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { wake(); });
  for (Lock lock(mutex_); !stop.stop_requested() && !fault_;) {
    std::vector<pollfd> watched{{doorbell_.get(), POLLIN}};
    try {
      for (const auto& worker : workers_) poll_worker(*worker);
    } catch (const std::exception& error) {
      fault_ = Failure::of(error);
    }
    for (const auto& worker : workers_) {
      if (worker->state == Worker::State::gone) continue;
      watched.push_back({worker->out.descriptor(), POLLIN});
      if (!worker->backlog.empty()) watched.push_back({worker->in.descriptor(), POLLOUT});
    }
    lock.unlock();
    changed_.notify_all();
    poll(watched.data(), watched.size(), -1);
    eventfd_t rings = 0;
    eventfd_read(doorbell_.get(), &rings);
    lock.lock();
  }
}

// Checks for an exit before draining the queue, so that a worker's last messages are not lost.
void Group::poll_worker(Worker& worker) {
  if (worker.state == Worker::State::gone) return;
  const bool has_ended = worker.process->has_ended();
  while (const std::optional<Message> message = worker.out.try_to_receive()) handle(worker, *message);
  if (worker.awaits_round && (has_begun_ || worker.controls())) {
    worker.awaits_round = false;
    post(worker, {modules::await_round});
  }
  while (!worker.backlog.empty() && worker.in.try_to_send(worker.backlog.front())) worker.backlog.pop_front();
  if (!has_ended && !worker.failure) return;
  const bool is_unnoticed = worker.state == Worker::State::idle && !worker.is_awaited && has_begun_;
  worker.lose(has_ended ? worker.process->ending() : "");
  if (is_unnoticed) print_warning(worker.failure->message + ", and is left out");
}

void Group::handle(Worker& from, const Message& message) {
  switch (message.type) {
    case modules::ready:
      if (from.controls()) refuse("{} is a control worker, but acts as a compute worker", from.name);
      if (from.state == Worker::State::starting) from.state = Worker::State::idle;
      return;
    case Message::DATRDY:
    case modules::answer:
      if (from.state == Worker::State::busy) from.state = Worker::State::idle;
      return;
    case modules::failed:
      from.failure = unpack<Failure>({message.contents});
      from.failure->message = fmt::format("{}: {}", from.name, from.failure->message);
      return;
    case modules::await_round: from.awaits_round = true; return;
    case modules::request:
      if (!from.controls()) refuse("{} is a compute worker, but acts as a control worker", from.name);
      return requests_.push_back(unpack<modules::Request>({message.contents}));
    case Message::WHOAMI:
      identity_.worker = from.number;
      identity_.workers = static_cast<int>(workers_.size());
      identity_.of_worker = rows_of(from.entry.share);
      return post(from, {Message::WHOAMI, 0, modules::bytes_of(identity_)});
    default:
      if (message.worker < 0 || message.worker >= std::ssize(workers_))
        refuse("{} sends a message to worker {}, but its group has {}", from.name, message.worker, workers_.size());
      if (message.type == Message::APPEND && message.worker != identity_.control)
        refuse("{} sends APPEND to another than the control worker", from.name);
      post(*workers_[message.worker], {message.type, from.number, message.contents});
  }
}

}  // namespace weft::cluster
