#include "services/server/ports.hpp"

#include <Poco/Net/ServerSocket.h>
#include <fcntl.h>
#include <poll.h>

#include "base/text.hpp"
#include "services/server/errors.hpp"
#include "services/server/log.hpp"

namespace weft::server {
namespace {

constexpr std::chrono::milliseconds accept_interval{100};
constexpr int raw_port_backlog = 8;

}  // namespace

std::size_t RawRuns::count() {
  const std::lock_guard lock(mutex_);
  runs_.remove_if(
      [](const std::future<void>& run) { return run.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  return runs_.size();
}

// With a zero SO_LINGER, closing a connection resets it, so a client cannot mistake a failure or a crash for the end of
// the data. The worker restores the normal close on each connection once its data are complete.
std::vector<int> RawRuns::open(Bundle order, const std::string& address, std::size_t ports) {
  if (ports > workers::Channel::max_descriptors)
    refuse("a run can have at most {} free points", workers::Channel::max_descriptors);
  if (std::cmp_greater_equal(count(), settings_.connections))
    reject(503, "the server has {} runs open; try again later", settings_.connections);
  std::vector<Descriptor> listeners;
  std::vector<int> numbers;
  while (numbers.size() < ports) {
    Poco::Net::ServerSocket socket;
    socket.bind({address, 0}, false, false);
    socket.setLinger(true, 0);
    socket.listen(raw_port_backlog);
    numbers.push_back(socket.address().port());
    if (!listeners.emplace_back(fcntl(socket.impl()->sockfd(), F_DUPFD_CLOEXEC, 0)))
      reject(503, "the server cannot open a port: {}", describe_errno(errno));
  }
  const std::lock_guard lock(mutex_);
  runs_.push_back(
      std::async(std::launch::async, &RawRuns::run_when_connected, this, std::move(order), std::move(listeners)));
  return numbers;
}

void RawRuns::run_when_connected(Bundle order, std::vector<Descriptor> listeners) {
  std::vector<pollfd> watched;
  for (const Descriptor& listener : listeners) watched.push_back({listener.get(), POLLIN});
  for (std::chrono::duration<double> waited{}; poll(watched.data(), watched.size(), accept_interval.count()) <= 0;
       waited += accept_interval) {
    if (stop_.stop_requested() || waited.count() >= settings_.idle_seconds) return;
  }
  try {
    pool_.ask({Pool::Lane::stream, std::move(order), std::move(listeners)});
  } catch (const std::exception& error) {
    log(fmt::format("a run has failed, and its connections are reset: {}", error.what()));
  }
}

}  // namespace weft::server
