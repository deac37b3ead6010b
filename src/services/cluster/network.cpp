// A deadlock is found by edge chasing, after Chandy, Misra and Haas. A rank that waits sends a probe to the rank that
// it waits for. If that one waits too, and has sent nothing that is still on its way, it passes the probe on.
#include "services/cluster/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"

namespace weft::cluster {

struct Network::Probe {
  std::vector<std::pair<int, std::string>> waiters;
  // What the last of them waits for.
  Tag tag;
  std::int64_t received;

  static auto fields(auto& self) { return std::tie(self.waiters, self.tag, self.received); }
};

Network::~Network() {
  if (rank() == 0 && size() > 1) raise_alarm({"the job has ended"});
}

std::int64_t Network::count(Counts& counts, int peer, std::int64_t tag, std::int64_t more) {
  const std::lock_guard lock(counting_);
  return tag < probes ? counts[{peer, tag}] += more : 0;
}

std::future<void> Network::send(int to, std::int64_t tag, Packet packet) {
  count(sent_, to, tag, 1);
  return World::send(to, tag, std::move(packet));
}

Packet Network::receive(int from, std::int64_t tag) {
  Packet packet = World::receive(from, tag);
  count(received_, from, tag, 1);
  return packet;
}

void Network::pass_on(Probe probe, int to, Tag tag, const std::string& waiting) {
  std::vector<std::pair<int, std::string>>& waiters = probe.waiters;
  if (const auto own = std::ranges::find(waiters, rank(), &std::pair<int, std::string>::first); own != waiters.end()) {
    waiters.erase(waiters.begin(), own);
    std::ranges::rotate(waiters, std::ranges::min_element(waiters));
    refuse("{}, so none can go on", fmt::join(std::views::values(waiters), ", and "));
  }
  waiters.emplace_back(rank(), waiting);
  send(to, probes, pack(Probe{waiters, tag, count(received_, to, tag)}));
}

Packet Network::await(int from, Tag tag, const std::string& waiting) {
  constexpr std::chrono::milliseconds patience{250};
  for (bool has_probed = false;; has_probed = true) {
    if (std::optional<Packet> packet = receive_within(from, tag, patience)) {
      count(received_, from, tag, 1);
      return std::move(*packet);
    }
    if (!has_probed) pass_on({}, from, tag, waiting);
    while (const std::optional<std::pair<int, Packet>> next = receive_any(probes)) {
      const auto probe = unpack<Probe>(next->second);
      if (count(sent_, next->first, probe.tag) == probe.received) pass_on(probe, from, tag, waiting);
    }
  }
}

}  // namespace weft::cluster
