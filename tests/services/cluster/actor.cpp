// Every module of the tests' applications. The attribute `plays` tells which.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <stdexcept>
#include <weft/module.hpp>

namespace weft::testing {
namespace {

constexpr std::int32_t question = Message::USER;
constexpr std::int32_t reply = Message::USER + 1;
constexpr int questions = 100;  // Far more than a queue holds.

void note(const std::string& file, const std::string& line) { std::ofstream(file, std::ios::app) << line + '\n'; }

std::int64_t whole(const Module& module, const std::string& name, std::int64_t otherwise) {
  return static_cast<std::int64_t>(module.attribute(name, static_cast<double>(otherwise)));
}

std::span<std::int64_t> make(Module& module, const std::string& name, std::int64_t size) {
  return module.create(name, DType::int64, {size}).mutable_values<std::int64_t>();
}

// Before round R it puts any file `edit-R` in the configuration's place. Each group writes its x to `x-GROUP`.
void call_rounds(Module& module) {
  const int group = module.whoami().group;
  const auto x = make(module, "x", whole(module, "items", 100));
  const auto round = make(module, "round", 1);
  make(module, "y", std::ssize(x));
  for (std::int64_t i = 0; i < std::ssize(x); ++i) x[i] = i + whole(module, "seed", 0);
  const std::string written = module.attribute("writes").value_or("x");
  for (; round[0] < whole(module, "rounds", 1); ++round[0]) {
    const std::string edit = fmt::format("edit-{}", round[0]);
    if (group == 0 && std::filesystem::exists(edit)) std::filesystem::rename(edit, "app.xml");
    module.round(std::ssize(x), {written});
    if (!module.attribute("gathers")) module.all_to_all(written);
  }
  std::ofstream file(fmt::format("x-{}", group));
  for (const std::int64_t each : module.array(written).values<std::int64_t>()) file << each << ' ';
}

void commit_fault(const std::string& fault) {
  if (fault == "kill") std::raise(SIGKILL);
  if (fault == "stop") std::raise(SIGSTOP);
  if (fault == "throw") throw std::runtime_error("the board is on fire");
  for (const std::time_t start = std::time(nullptr); fault == "spin" && std::time(nullptr) - start < 60;) continue;
  if (fault == "rank" && std::filesystem::remove("armed")) {
    kill(getppid(), SIGKILL);
    sleep(60);
  }
}

// In place, so that a row that is done twice is wrong. A fault comes when the rows have been changed.
void triple(Module& module) {
  const auto x = module.array("x").mutable_values<std::int64_t>();
  const auto round = module.array("round").values<std::int64_t>();
  note("processes", std::to_string(getpid()));
  module.serve([&](Rows rows) {
    for (std::int64_t& each : x.subspan(rows.ofst, rows.size)) each = 3 * each + 1;
    if (round[0] == whole(module, "at", 1)) commit_fault(module.attribute("fault").value_or(""));
    note("log", fmt::format("{} {} {}", round[0], module.attribute("tag").value_or("-"), rows.size));
  });
}

void introduce(Module& module) {
  const Module::Identity self = module.whoami();
  note("said", fmt::format("group {}/{} worker {}/{} control {} rows {}+{} of {}+{} colour {}", self.group, self.groups,
                           self.worker, self.workers, self.control, self.of_worker.ofst, self.of_worker.size,
                           self.of_group.ofst, self.of_group.size, module.attribute("colour").value_or("none")));
}

std::string sign_of_asking(Module& module) { return fmt::format("asked-{}", module.whoami().group); }

// Half of the questions come before the other has its handler.
void ask(Module& module) {
  introduce(module);
  for (int k = 0; k < questions; ++k) {
    if (k == questions / 2) note(sign_of_asking(module), "");
    module.send({question, 0, std::to_string(k)});
  }
  int in_order = 0;
  for (Message message = module.receive(); message.type != Message::APPEND; message = module.receive())
    in_order += message.type == reply && message.worker == 0 && message.contents == fmt::format("{}!", in_order);
  note("said", fmt::format("{} replies, and {}", in_order, module.has_ended() ? "the end" : "no end"));
}

void answer(Module& module) {
  for (int attempt = 0; attempt < 6000 && !std::filesystem::exists(sign_of_asking(module)); ++attempt) usleep(10'000);
  introduce(module);
  int count = 0;
  module.on(question, [&](const Message& message) {
    module.send({reply, message.worker, message.contents + "!"});
    if (++count == questions) module.send({Message::APPEND, message.worker});
  });
  module.serve([](Rows) {});
  note("said", "served until APPEND");
}

void tell(Module& module) {
  for (int k = 0; k < questions; ++k) module.send({question, 0});
}

// All that it is told, and APPEND too, comes while it waits for something else.
void listen_late(Module& module) {
  for (int attempt = 0; attempt < 6000 && !module.has_ended(); ++attempt) {
    usleep(10'000);
    module.whoami();
  }
  int count = 0;
  module.on(question, [&](const Message&) { ++count; });
  module.serve([](Rows) {});
  note("said",
       fmt::format("{} heard, and then {}", count, module.receive().type == Message::APPEND ? "the end" : "more"));
}

// Each group passes two rows to the next.
void pass_round(Module& module) {
  const Module::Identity self = module.whoami();
  const auto x = make(module, "x", 2 * self.groups);
  std::ranges::fill(x, self.group);
  module.send_rows((self.group + 1) % self.groups, "x", {2 * self.group, 2});
  const Rows got = module.receive_rows((self.group + self.groups - 1) % self.groups, "x");
  std::string line = fmt::format("{}+{}:", got.ofst, got.size);
  for (const std::int64_t each : x) line += fmt::format(" {}", each);
  note("said", line);
}

void broadcast(Module& module) {
  const bool is_source = module.whoami().group == 1;
  const auto x = make(module, "x", whole(module, "items", 0));
  for (std::int64_t i = 0; i < std::ssize(x) && is_source; ++i) x[i] = i;
  module.broadcast("x", 1);
  std::int64_t right = 0;
  for (std::int64_t i = 0; i < std::ssize(x); ++i) right += x[i] == i ? 1 : 0;
  note("said", std::to_string(right));
}

void list_descriptors(Module& module) {
  make(module, "x", 1);
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const std::string target = std::filesystem::read_symlink(entry);
    if (target.starts_with("/weft-") || target.starts_with("/dev/shm/")) note("said", target);
  }
}

void misbehave(Module& module) {
  const std::string how = module.attribute("how").value_or("");
  make(module, "x", 100);
  if (how == "mutual") module.receive_rows(1 - module.whoami().group, "x");
  if (how == "crossed") module.whoami().group == 0 ? void(module.receive_rows(1, "x")) : module.broadcast("x", 0);
  if (module.whoami().group > 0) return;
  if (how == "alone") module.round(100, {"x"});
  if (how == "orphan") module.receive_rows(1, "x");
  if (how == "stranger") module.send_rows(2, "x", {0, 1});
  if (how == "rows") module.send_rows(0, "x", {99, 2});
  if (how == "nobody") module.send({question, 9});
  if (how == "long") module.send({question, 0, std::string(Message::max_contents + 1, 'a')});
  if (how == "twice") make(module, "x", 1);
  if (how == "unknown") module.array("z");
  module.whoami();
}

}  // namespace
}  // namespace weft::testing

int main() try {
  using namespace weft::testing;
  const std::map<std::string, void (*)(weft::Module&)> parts{
      {"rounds", call_rounds},
      {"triple", triple},
      {"ask", ask},
      {"answer", answer},
      {"tell", tell},
      {"late", listen_late},
      {"ring", pass_round},
      {"broadcast", broadcast},
      {"misbehave", misbehave},
      {"descriptors", list_descriptors},
      {"idle", [](weft::Module& module) { module.serve([](weft::Rows) {}); }}};
  weft::Module module;
  parts.at(module.attribute("plays").value_or(""))(module);
} catch (const std::exception& error) {
  std::cerr << "actor: " << error.what() << '\n';
  return 1;
}
