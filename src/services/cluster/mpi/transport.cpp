// One thread makes all MPI calls, and polls: a blocking call would spin, and take a core from the computation.
#include "services/cluster/transport.hpp"

#include <mpi.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <set>
#include <thread>

#include "base/errors.hpp"

namespace weft::cluster {
namespace {

using Clock = std::chrono::steady_clock;

// An envelope comes first, and then the arrays in pieces, since MPI counts in `int`.
constexpr int envelope_tag = 0;
constexpr int piece_tag = 1;
constexpr std::size_t piece_bytes = 1 << 20;
// The polling thread sleeps for a quarter of the time since the last activity, which bounds a message's relative delay.
// Polling more often would cost too much: each wake-up takes the core from the computation for about 20 µs.
constexpr int silence_per_sleep = 4;
constexpr std::chrono::microseconds least_sleep{10};
constexpr std::chrono::microseconds most_sleep{2000};

struct Transfer {
  int peer;
  std::int64_t tag;
  Packet packet;
  std::string envelope{};
  std::promise<void> sent{};
  std::vector<MPI_Request> requests{};
  std::size_t finished = 0;

  bool is_done() const { return finished == requests.size(); }

  // Returns whether any more requests have completed.
  bool advance() {
    const std::size_t before = finished;
    for (int is_through = 1; !is_done() && is_through != 0; finished += is_through != 0 ? 1 : 0)
      MPI_Test(&requests[finished], &is_through, MPI_STATUS_IGNORE);
    return finished > before;
  }

  template <class Post>
  void post_pieces(const Post& post) {
    for (const Buffer& array : packet.arrays) {
      for (std::size_t at = 0; at < array.byte_size(); at += piece_bytes) {
        post(const_cast<std::byte*>(array.data()) + at, static_cast<int>(std::min(piece_bytes, array.byte_size() - at)),
             MPI_BYTE, peer, piece_tag, MPI_COMM_WORLD, &requests.emplace_back());
      }
    }
  }
};

class Mpi final : public Transport {
 public:
  explicit Mpi(Deliver deliver) : deliver_(std::move(deliver)) {
    int provided = 0;
    if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS ||
        provided < MPI_THREAD_SERIALIZED)
      fail("MPI cannot be started with support for threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

  ~Mpi() override {
    thread_ = {};
    MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::future<void> send(int to, std::int64_t tag, Packet packet) override {
    std::string envelope = envelope_of(packet) + pack(tag).head;
    if (!std::in_range<int>(envelope.size())) refuse("a program of 2 GiB or more cannot be sent to another rank");
    const std::lock_guard lock(mutex_);
    posted_.push_back({to, tag, std::move(packet), std::move(envelope)});
    wake_.notify_one();
    return posted_.back().sent.get_future();
  }

 private:
  // The polling loop. At shutdown it keeps receiving until a barrier shows that every rank has finished sending.
  void serve(const std::stop_token& stop) try {
    MPI_Request barrier = MPI_REQUEST_NULL;
    Clock::time_point last_news = Clock::now();
    for (int is_over = 0; is_over == 0;) {
      const bool is_ending = stop.stop_requested();
      const bool has_sent = advance_sends();
      if (advance_receipts() || has_sent) {
        last_news = Clock::now();
        continue;
      }
      if (is_ending && sending_.empty() && barrier == MPI_REQUEST_NULL) MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
      if (barrier != MPI_REQUEST_NULL) MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE);
      const auto sleep =
          std::clamp<Clock::duration>((Clock::now() - last_news) / silence_per_sleep, least_sleep, most_sleep);
      std::unique_lock lock(mutex_);
      wake_.wait_for(lock, sleep, [&] { return !posted_.empty(); });
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "weft: rank {} cannot take a message: {}\n", rank_, error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  bool advance_sends() {
    std::list<Transfer> fresh;
    if (const std::lock_guard lock(mutex_); !posted_.empty()) fresh.swap(posted_);
    bool has_news = !fresh.empty();
    for (Transfer& each : fresh) {
      MPI_Isend(each.envelope.data(), static_cast<int>(each.envelope.size()), MPI_BYTE, each.peer, envelope_tag,
                MPI_COMM_WORLD, &each.requests.emplace_back());
      each.post_pieces(MPI_Isend);
    }
    sending_.splice(sending_.end(), fresh);
    for (Transfer& each : sending_) {
      has_news = each.advance() || has_news;
      if (each.is_done()) each.sent.set_value();
    }
    sending_.remove_if([](const Transfer& each) { return each.is_done(); });
    return has_news;
  }

  // Probes twice, since the first MPI_Iprobe may only drive progress, and not report the message that it brought in.
  bool take_envelope() {
    int has_come = 0;
    MPI_Status status;
    for (int probe = 0; probe < 2 && has_come == 0; ++probe)
      MPI_Iprobe(MPI_ANY_SOURCE, envelope_tag, MPI_COMM_WORLD, &has_come, &status);
    if (has_come == 0) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    std::string envelope(size, '\0');
    MPI_Recv(envelope.data(), size, MPI_BYTE, status.MPI_SOURCE, envelope_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const auto tag = unpack<std::int64_t>({envelope.substr(size - sizeof(std::int64_t))});
    receiving_.push_back({status.MPI_SOURCE, tag, open_envelope(std::move(envelope))});
    receiving_.back().post_pieces(MPI_Irecv);
    return true;
  }

  bool advance_receipts() {
    bool has_news = take_envelope();
    std::set<int> held_up;
    for (auto each = receiving_.begin(); each != receiving_.end();) {
      has_news = each->advance() || has_news;
      if (!each->is_done() || held_up.contains(each->peer)) {
        held_up.insert(each++->peer);
        continue;
      }
      deliver_(each->peer, each->tag, std::move(each->packet));
      each = receiving_.erase(each);
    }
    return has_news;
  }

  Deliver deliver_;
  int rank_ = 0;
  int size_ = 1;
  std::list<Transfer> sending_;
  std::list<Transfer> receiving_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::list<Transfer> posted_;
  std::jthread thread_;
};

}  // namespace
}  // namespace weft::cluster

void weft_open_transport(const weft::cluster::Transport::Deliver& deliver,
                         std::unique_ptr<weft::cluster::Transport>& transport) {
  transport = std::make_unique<weft::cluster::Mpi>(deliver);
}
