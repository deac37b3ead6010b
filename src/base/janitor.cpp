#include "base/janitor.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft {

// Its standard input is a pipe that nobody writes to, and that ends when this process does. A tool that is still
// writing into a folder can make the first try fail.
Janitor::Janitor(const std::filesystem::path& file) {
  std::array<std::string, 4> words{
      "sh", "-c", R"(trap '' HUP INT TERM; read -r _; rm -rf -- "$0"* || { sleep 1; rm -rf -- "$0"*; })",
      file.string()};
  std::array<char*, 5> pointers{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot start sh: {}", describe_errno(errno));
  const Descriptor input(ends[0]);
  lifeline_ = Descriptor(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = posix_spawn(&id_, "/bin/sh", &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start sh: {}", describe_errno(error));
}

Janitor::~Janitor() {
  lifeline_ = Descriptor();
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

}  // namespace weft
