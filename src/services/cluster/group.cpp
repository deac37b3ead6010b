#include "services/cluster/group.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/workers/worker.hpp"

namespace weft::cluster {
namespace {

using Breach = workers::Watchdog::Breach;
using Kind = WorkerEntry::Kind;

constexpr std::chrono::milliseconds tick{100};
constexpr double default_stall_seconds = 60;
constexpr std::size_t max_backlog = 100'000;

bool uses_processor(const WorkerEntry& worker) {
  const std::vector<std::string> kind = worker.words("pe");
  return worker.kind != Kind::control && (kind.empty() || kind[0] == "cpu");
}

Rows as_module_rows(runtime::Range range) { return {range.begin, range.length()}; }

}  // namespace

struct Group::Worker : workers::Worker {
  enum class State : std::uint8_t { starting, idle, busy, leaving, gone };

  using workers::Worker::Worker;

  int number = 0;
  std::string name;
  WorkerEntry entry;
  State state = State::starting;
  bool is_listed = true;  // False once an edit has removed it from the configuration.
  bool is_awaited = false;
  bool awaits_round = false;
  bool is_sending_arrays = false;
  std::optional<Failure> failure;
  Packet reply;
  std::deque<modules::Letter> backlog;
  std::condition_variable_any posted;
  std::jthread listener;
  std::jthread sender;  // So that a worker that does not read holds up no one else.

  bool controls() const { return entry.kind == Kind::control; }
  void post(modules::Letter letter) {
    if (state == State::gone) return;
    if (backlog.size() == max_backlog) refuse("{} has {} messages that it does not read", name, max_backlog);
    backlog.push_back(std::move(letter));
    posted.notify_one();
  }
  void lose(const std::string& cause) {
    if (!failure) failure = {fmt::format("{} {}", name, cause)};
    process.kill();
    state = State::gone;
    backlog.clear();
  }
};

Group::Group(Setup setup, std::stop_token stop) : setup_(std::move(setup)), stop_(std::move(stop)) {}

// A listener may pass a message to any worker, so all must end before the first worker is destroyed.
Group::~Group() {
  Lock lock(mutex_);
  for (const auto& worker : workers_) worker->lose("was stopped");
  lock.unlock();
  for (const auto& worker : workers_) worker->listener = {};
  workers_.clear();
}

void Group::arrange(const Configuration& configuration) {
  const GroupEntry& group = configuration.groups.at(setup_.place);
  const Lock lock(mutex_);
  identity_.group = setup_.place;
  identity_.groups = static_cast<int>(configuration.groups.size());
  identity_.of_group = as_module_rows(group.share);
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
    worker->post({{Message::APPEND}});
  }
}

void Group::start(const WorkerEntry& entry, const GroupEntry& group) {
  const auto number = static_cast<int>(workers_.size());
  Process::Setup setup{.command = {entry.target}, .inherited = {arrays_.descriptor()}};
  if (entry.kind == Kind::program) setup.command = {own_executable().string(), "worker", entry.target};
  if (entry.kind == Kind::control) {
    std::ranges::copy(setup_.arguments, std::back_inserter(setup.command));
    identity_.control = number;
  }
  setup.environment[modules::version_variable] = modules::protocol_version;
  setup.environment[modules::arrays_variable] = std::to_string(arrays_.descriptor());
  Attributes attributes = setup_.overrides;
  attributes.insert(entry.attributes.begin(), entry.attributes.end());
  const std::int64_t sharers = std::max<std::int64_t>(std::ranges::count_if(group.workers, uses_processor), 1);
  attributes.emplace("threads", std::to_string(std::max<std::int64_t>(setup_.threads / sharers, 1)));
  for (const auto& [name, value] : attributes) setup.environment[modules::attribute_prefix + name] = value;
  Worker& worker = *workers_.emplace_back(std::make_unique<Worker>(std::move(setup)));
  worker.number = number;
  worker.name = fmt::format("worker {} ({}) of group {}", number, entry.name, group.id);
  worker.entry = entry;
  worker.listener = std::jthread([this, &worker] { listen(worker); });
  worker.sender = std::jthread([this, &worker](const std::stop_token& stop) { deliver(worker, stop); });
}

void Group::begin() {
  has_begun_ = true;
  for (const auto& worker : workers_) {
    if (std::exchange(worker->awaits_round, false)) worker->post({{modules::await_round}});
  }
}

void Group::await_workers() {
  Lock lock(mutex_);
  const bool is_first = !has_begun_;
  begin();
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

void Group::throw_any_fault() const {
  if (fault_) fault_->raise();
  if (stop_.stop_requested()) throw Cancelled();
}

// Waits for `is_done`, and kills a worker that stalls or times out. Returns false if the worker is gone first.
bool Group::await(Lock& lock, Worker& worker, const std::function<bool()>& is_done, bool is_timed) {
  const double stall = worker.entry.number("stall", default_stall_seconds);
  const double timeout = is_timed ? worker.entry.number("timeout", 0) : 0;
  const auto has_news = [&] { return is_done() || worker.state == Worker::State::gone || fault_; };
  workers::Watchdog watchdog(worker, {.seconds = timeout, .stall_seconds = stall});
  worker.is_awaited = true;
  while (!changed_.wait_for(lock, stop_, tick, has_news)) {
    throw_any_fault();
    const Breach breach = watchdog.check();
    if (breach == Breach::stall) worker.lose(fmt::format("has stalled: it has not used the processor for {} s", stall));
    if (breach == Breach::time) worker.lose(fmt::format("has passed its timeout of {} s", timeout));
  }
  worker.is_awaited = false;
  throw_any_fault();
  return is_done();
}

// The letter's arrays may be views of the caller's memory, so this never ends while they could still be read. Killing a
// worker ends what is being sent to it.
Packet Group::ask(std::size_t worker, modules::Letter letter) {
  Lock lock(mutex_);
  Worker& asked = *workers_.at(worker);
  if (asked.state == Worker::State::idle) asked.state = Worker::State::busy;
  asked.post(std::move(letter));
  const auto is_let_go = [&] { return !asked.is_sending_arrays; };
  try {
    if (!await(lock, asked, [&] { return asked.state == Worker::State::idle && is_let_go(); }, true))
      asked.failure->raise();
  } catch (...) {
    if (!is_let_go() || !asked.backlog.empty()) asked.lose("was stopped");
    changed_.wait(lock, is_let_go);
    throw;
  }
  return std::exchange(asked.reply, {});
}

std::optional<modules::Request> Group::next_request() {
  Lock lock(mutex_);
  const Worker& control = *workers_.at(identity_.control);
  changed_.wait(lock, stop_, [&] { return !requests_.empty() || control.state == Worker::State::gone || fault_; });
  throw_any_fault();
  if (control.state == Worker::State::gone && !control.process.has_succeeded()) control.failure->raise();
  if (requests_.empty()) return std::nullopt;
  modules::Request request = std::move(requests_.front());
  requests_.pop_front();
  return request;
}

void Group::answer(Rows rows) {
  const Lock lock(mutex_);
  workers_.at(identity_.control)->post({{modules::answer, 0, modules::bytes_of(rows)}});
}

void Group::finish() {
  Lock lock(mutex_);
  begin();
  std::vector<Worker*> left;
  for (const auto& worker : workers_) {
    if (worker->state == Worker::State::gone) continue;
    worker->state = Worker::State::leaving;
    worker->post({{Message::APPEND}});
    left.push_back(worker.get());
  }
  for (Worker* const worker : left) {
    await(lock, *worker, [] { return false; }, false);
    if (!worker->process.has_succeeded()) print_warning(worker->failure->message);
  }
}

void Group::deliver(Worker& worker, const std::stop_token& stop) {
  Lock lock(mutex_);
  for (bool is_there = true; is_there && worker.posted.wait(lock, stop, [&] { return !worker.backlog.empty(); });) {
    const Packet packet = pack(worker.backlog.front());
    worker.backlog.pop_front();
    worker.is_sending_arrays = !packet.arrays.empty();
    lock.unlock();
    try {
      worker.channel.send(packet);
    } catch (const RunError&) {
      is_there = false;  // Its listener says why.
    }
    lock.lock();
    if (std::exchange(worker.is_sending_arrays, false)) changed_.notify_all();
  }
}

void Group::listen(Worker& worker) {
  try {
    while (const std::optional<Packet> packet = worker.channel.receive()) {
      const Lock lock(mutex_);
      handle(worker, unpack<modules::Letter>(*packet));
      changed_.notify_all();
      if (worker.failure) {
        worker.process.kill();
        break;
      }
    }
    const std::string& ending = worker.process.ending();
    const Lock lock(mutex_);
    const bool is_unnoticed = worker.state == Worker::State::idle && !worker.is_awaited && has_begun_;
    worker.lose(ending);
    if (is_unnoticed) print_warning(worker.failure->message + ", and is left out");
  } catch (const std::exception& error) {
    const Lock lock(mutex_);
    if (!fault_) fault_ = Failure::of(error);
  }
  changed_.notify_all();
}

void Group::handle(Worker& from, const modules::Letter& letter) {
  const Message& message = letter.message;
  switch (message.type) {
    case modules::ready:
      if (from.controls()) refuse("{} is a control worker, but acts as a compute worker", from.name);
      if (from.state == Worker::State::starting) from.state = Worker::State::idle;
      return;
    case Message::DATRDY:
    case modules::answer:
      from.reply = letter.packet();
      if (from.state == Worker::State::busy) from.state = Worker::State::idle;
      return;
    case modules::failed:
      from.failure = unpack<Failure>({message.contents});
      from.failure->message = fmt::format("{}: {}", from.name, from.failure->message);
      return;
    case modules::await_round:
      from.awaits_round = !has_begun_ && !from.controls();
      if (!from.awaits_round) from.post({{modules::await_round}});
      return;
    case modules::request:
      if (!from.controls()) refuse("{} is a compute worker, but acts as a control worker", from.name);
      return requests_.push_back(unpack<modules::Request>({message.contents}));
    case Message::WHOAMI:
      identity_.worker = from.number;
      identity_.workers = static_cast<int>(workers_.size());
      identity_.of_worker = as_module_rows(from.entry.share);
      return from.post({{Message::WHOAMI, 0, modules::bytes_of(identity_)}});
    default:
      if (message.worker < 0 || message.worker >= std::ssize(workers_))
        refuse("{} sends a message to worker {}, but its group has {}", from.name, message.worker, workers_.size());
      if (message.type == Message::APPEND && message.worker != identity_.control)
        refuse("{} sends APPEND to another than the control worker", from.name);
      workers_[message.worker]->post({{message.type, from.number, message.contents}});
  }
}

}  // namespace weft::cluster
