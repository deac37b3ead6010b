#include "base/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"

namespace weft {
namespace {

std::vector<std::string> environment_for(const Process::Setup& setup) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!setup.environment.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : setup.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Execs in the child, or returns on failure. Only system calls are safe: other threads may have held locks at the fork.
void exec_child(const Process::Setup& setup, char** words, char** environment, pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || setpgid(0, 0) != 0) return;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0) return;
  if (setup.output >= 0 && (dup2(setup.output, STDOUT_FILENO) < 0 || dup2(setup.output, STDERR_FILENO) < 0)) return;
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
  for (const int descriptor : setup.inherited) fcntl(descriptor, F_SETFD, 0);
  if (setup.folder.empty() || chdir(setup.folder.c_str()) == 0) execvpe(words[0], words, environment);
}

pid_t start(Process::Setup& setup) {
  std::vector<std::string> entries = environment_for(setup);
  std::vector<char*> environment = pointers_to(entries);
  std::vector<char*> words = pointers_to(setup.command);
  const auto give_up = [&](int error) { fail("cannot start {}: {}", setup.command.at(0), describe_errno(error)); };
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) give_up(errno);
  const Descriptor error_pipe(ends[0]);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) exec_child(setup, words.data(), environment.data(), parent);
  int error = errno;
  if (child == 0) _exit(write(ends[1], &error, sizeof error) > 0 ? 127 : 126);
  close(ends[1]);
  if (child > 0 && TEMP_FAILURE_RETRY(read(error_pipe.get(), &error, sizeof error)) == 0) return child;
  if (child > 0) waitpid(child, nullptr, 0);
  give_up(error);
  return child;
}

// Sums fields of /proc/ID/stat. They are counted from the last ')', since the command's name may hold any character.
std::uint64_t sum_of_fields(pid_t id, int first, int last) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", id)), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::uint64_t sum = 0;
  std::string field;
  for (int number = 3; number <= last && fields >> field; ++number) sum += number >= first ? std::stoull(field) : 0;
  return sum;
}

}  // namespace

// PR_SET_PDEATHSIG kills the child when the thread that forked it ends, so a dedicated thread forks and waits. The
// child is reaped only in the destructor, so that its pid cannot be reused before then.
Process::Process(Setup setup) {
  std::promise<pid_t> started;
  std::promise<Ending> ended;
  std::future<pid_t> id = started.get_future();
  ending_ = ended.get_future();
  parent_ = std::jthread([setup = std::move(setup), started = std::move(started), ended = std::move(ended)]() mutable {
    pid_t child = 0;
    try {
      started.set_value(child = start(setup));
    } catch (...) {
      return started.set_exception(std::current_exception());
    }
    siginfo_t end{};
    TEMP_FAILURE_RETRY(waitid(P_PID, child, &end, WEXITED | WNOWAIT));
    ended.set_value(
        end.si_code == CLD_EXITED
            ? Ending{end.si_status == 0, fmt::format("exited with status {}", end.si_status)}
            : Ending{false, fmt::format("was ended by signal {} ({})", end.si_status, strsignal(end.si_status))});
    if (setup.on_end) setup.on_end();
  });
  id_ = id.get();
}

Process::~Process() {
  kill();
  waitpid(id_, nullptr, 0);
}

bool Process::ends_within(std::chrono::milliseconds time) const {
  return ending_.wait_for(time) == std::future_status::ready;
}

void Process::kill() const {
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);
  ending_.wait();
}

std::uint64_t Process::ticks() const {
  constexpr int user_time = 14;
  constexpr int ended_childrens_system_time = 17;
  std::uint64_t sum = 0;
  for (std::vector<pid_t> pending{id_}; !pending.empty();) {
    const pid_t id = pending.back();
    pending.pop_back();
    sum += sum_of_fields(id, user_time, ended_childrens_system_time);
    std::error_code gone;
    for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", id), gone); task != end(task);
         task.increment(gone)) {
      std::ifstream children(task->path() / "children");
      for (pid_t child = 0; children >> child;) pending.push_back(child);
    }
  }
  return sum;
}

std::size_t Process::resident_bytes() const {
  constexpr int resident_pages = 24;
  return sum_of_fields(id_, resident_pages, resident_pages) * sysconf(_SC_PAGESIZE);
}

std::string output_of(Process::Setup setup, std::chrono::seconds timeout) {
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  if (!output) fail("cannot start {}: {}", setup.command.at(0), describe_errno(errno));
  setup.output = output.get();
  const Process process(setup);
  if (!process.ends_within(timeout)) fail("{} did not end within {} s", setup.command[0], timeout.count());
  std::string text(std::max<off_t>(lseek(output.get(), 0, SEEK_END), 0), '\0');
  read_at(output.get(), 0, std::as_writable_bytes(std::span(text)));
  text.erase(text.find_last_not_of('\n') + 1);
  if (!process.has_succeeded()) fail("{} {}: {}", setup.command[0], process.ending(), text);
  return text;
}

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace weft
