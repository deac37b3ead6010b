#include "services/module/queue.hpp"

#include <fcntl.h>
#include <mqueue.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <random>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::modules {
namespace {

struct Frame {
  std::int32_t worker;
  std::int32_t type;
  std::array<char, Message::max_contents> contents;
};

constexpr std::size_t header_size = offsetof(Frame, contents);
constexpr int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
constexpr long depth = 4;  // All of a user's queues share a limit of 800 KiB.
constexpr timespec long_ago{};

std::string unused_name() {
  std::random_device random;
  return fmt::format("/weft-{:08x}{:08x}", random(), random());
}

// These two block if `deadline` is null.
bool send_to(int queue, const Message& message, const timespec* deadline) {
  Frame frame{message.worker, message.type};
  if (message.contents.size() > frame.contents.size())
    refuse("a message holds at most {} bytes, not {}", frame.contents.size(), message.contents.size());
  const std::size_t size = header_size + message.contents.copy(frame.contents.data(), frame.contents.size());
  const auto* const bytes = reinterpret_cast<const char*>(&frame);
  if (TEMP_FAILURE_RETRY(deadline != nullptr ? mq_timedsend(queue, bytes, size, 0, deadline)
                                             : mq_send(queue, bytes, size, 0)) == 0)
    return true;
  if (errno != ETIMEDOUT) fail("cannot send a message: {}", describe_errno(errno));
  return false;
}

std::optional<Message> receive_from(int queue, const timespec* deadline) {
  Frame frame{};
  auto* const bytes = reinterpret_cast<char*>(&frame);
  const ssize_t size =
      TEMP_FAILURE_RETRY(deadline != nullptr ? mq_timedreceive(queue, bytes, sizeof frame, nullptr, deadline)
                                             : mq_receive(queue, bytes, sizeof frame, nullptr));
  if (size < 0 && errno != ETIMEDOUT) fail("cannot receive a message: {}", describe_errno(errno));
  if (size < 0) return std::nullopt;
  return Message{
      frame.type, frame.worker, {frame.contents.data(), std::max<std::size_t>(size, header_size) - header_size}};
}

}  // namespace

Descriptor make_shared_memory() {
  const std::string name = unused_name();
  Descriptor memory(shm_open(name.c_str(), flags, S_IRUSR | S_IWUSR));
  if (!memory) fail("cannot make shared memory: {}", describe_errno(errno));
  shm_unlink(name.c_str());
  return memory;
}

Queue::Queue() {
  const std::string name = unused_name();
  mq_attr sizes{.mq_maxmsg = depth, .mq_msgsize = sizeof(Frame)};
  descriptor_ = Descriptor(mq_open(name.c_str(), flags, S_IRUSR | S_IWUSR, &sizes));
  if (!descriptor_) fail("cannot make a message queue: {}; see 'ulimit -q'", describe_errno(errno));
  mq_unlink(name.c_str());
}

void Queue::send(const Message& message) const { send_to(descriptor(), message, nullptr); }
Message Queue::receive() const { return receive_from(descriptor(), nullptr).value(); }
bool Queue::try_to_send(const Message& message) const { return send_to(descriptor(), message, &long_ago); }
std::optional<Message> Queue::try_to_receive() const { return receive_from(descriptor(), &long_ago); }

}  // namespace weft::modules
