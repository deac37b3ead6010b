// One thread sends and receives all packets, and polls: a blocking call would spin, and take a core from the
// computation.
#include "runtime/ranks/transport.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <set>
#include <thread>

#include "base/errors.hpp"
#include "runtime/ranks/mpi/collectives.hpp"

namespace weft::runtime::mpi {
namespace {

using Clock = std::chrono::steady_clock;

// An envelope comes first, and then the arrays in pieces, since MPI counts in `int`.
constexpr int envelope_tag = 0;
constexpr int piece_tag = 1;
constexpr int beat_tag = 2;
constexpr std::size_t piece_bytes = 1 << 20;
// The polling thread sleeps for a quarter of the time since the last activity, which bounds a message's relative delay.
// Polling more often would cost too much: each wake-up takes the core from the computation for about 20 µs.
constexpr int silence_per_sleep = 4;
constexpr std::chrono::microseconds least_sleep{10};
constexpr std::chrono::microseconds most_sleep{2000};
constexpr std::chrono::microseconds most_sleep_with_few_packets{25'000};
// MPI moves a long message on only within its calls.
constexpr std::chrono::microseconds sleep_in_exchange{500};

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
  void post_pieces(const Post& post, MPI_Comm ranks) {
    for (const Buffer& array : packet.arrays) {
      for (std::size_t at = 0; at < array.byte_size(); at += piece_bytes) {
        post(const_cast<std::byte*>(array.data()) + at, static_cast<int>(std::min(piece_bytes, array.byte_size() - at)),
             MPI_BYTE, peer, piece_tag, ranks, &requests.emplace_back());
      }
    }
  }
};

// Starts MPI, unless the program has, and finalises only what it has started.
class Initialisation {
 public:
  Initialisation() {
    int is_started = 0;
    int is_over = 0;
    int level = 0;
    MPI_Initialized(&is_started);
    MPI_Finalized(&is_over);
    if (is_over != 0) fail("the cluster cannot be used once MPI has been finalised");
    is_own_ = is_started == 0;
    is_own_ ? MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level) : MPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE)
      fail("the cluster needs MPI with MPI_THREAD_MULTIPLE; ask MPI_Init_thread for that, or let Weft start MPI");
  }
  Initialisation(const Initialisation&) = delete;
  Initialisation& operator=(const Initialisation&) = delete;
  ~Initialisation() {
    int is_over = 0;
    MPI_Finalized(&is_over);
    if (is_own_ && is_over == 0) MPI_Finalize();
  }

 private:
  bool is_own_;
};

MPI_Comm private_world() {
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks);
  MPI_Comm_set_errhandler(ranks, MPI_ERRORS_ARE_FATAL);
  return ranks;
}

class Mpi final : public Transport {
 public:
  // Whoever finalises MPI, it first deletes the attributes of MPI_COMM_SELF.
  explicit Mpi(Setup setup) : setup_(std::move(setup)) {
    const auto on_deletion = [](MPI_Comm, int, void* self, void*) { return static_cast<Mpi*>(self)->close(), 0; };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_deletion, &key_, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key_, this);
  }

  ~Mpi() override {
    if (key_ != MPI_KEYVAL_INVALID) MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
  }

  void listen() override {
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

  Communicator& communicator() override { return collectives_; }
  void expect_few_packets(bool are_few) override { are_packets_few_ = are_few; }

  std::future<void> send(int to, std::int64_t tag, Packet packet) override {
    std::string envelope = envelope_of(packet) + pack(tag).head;
    if (!std::in_range<int>(envelope.size())) refuse("a program of 2 GiB or more cannot be sent to another rank");
    const std::lock_guard lock(mutex_);
    posted_.push_back({to, tag, std::move(packet), std::move(envelope)});
    wake_.notify_one();
    return posted_.back().sent.get_future();
  }

 private:
  void close() {
    key_ = MPI_KEYVAL_INVALID;
    are_packets_few_ = false;
    collectives_.close();
    thread_ = {};
  }

  void set_overlapped(bool is_overlapped) {
    if (!is_overlapped_.exchange(is_overlapped) && is_overlapped) wake_.notify_one();
  }

  // The polling loop. At shutdown it keeps receiving until a barrier shows that every rank has finished sending.
  void serve(const std::stop_token& stop) try {
    MPI_Request barrier = MPI_REQUEST_NULL;
    Clock::time_point last_news = Clock::now();
    for (int is_over = 0; is_over == 0;) {
      const bool is_ending = stop.stop_requested();
      heartbeat_.advance(is_ending);
      const bool has_sent = advance_sends();
      if (advance_receipts() || has_sent) {
        last_news = Clock::now();
        continue;
      }
      if (is_ending && sending_.empty() && barrier == MPI_REQUEST_NULL) MPI_Ibarrier(ranks_, &barrier);
      if (barrier != MPI_REQUEST_NULL) MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE);
      const bool was_overlapped = is_overlapped_;
      const auto longest = was_overlapped     ? sleep_in_exchange
                           : are_packets_few_ ? most_sleep_with_few_packets
                                              : most_sleep;
      const auto sleep =
          std::clamp<Clock::duration>((Clock::now() - last_news) / silence_per_sleep, least_sleep, longest);
      std::unique_lock lock(mutex_);
      wake_.wait_for(lock, sleep, [&] { return !posted_.empty() || (is_overlapped_ && !was_overlapped); });
    }
    heartbeat_.close();
  } catch (const std::exception& error) {
    fmt::print(stderr, "weft: rank {} cannot take a message: {}\n", collectives_.rank(), error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  bool advance_sends() {
    std::list<Transfer> fresh;
    if (const std::lock_guard lock(mutex_); !posted_.empty()) fresh.swap(posted_);
    bool has_news = !fresh.empty();
    for (Transfer& each : fresh) {
      MPI_Isend(each.envelope.data(), static_cast<int>(each.envelope.size()), MPI_BYTE, each.peer, envelope_tag, ranks_,
                &each.requests.emplace_back());
      each.post_pieces(MPI_Isend, ranks_);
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
      MPI_Iprobe(MPI_ANY_SOURCE, envelope_tag, ranks_, &has_come, &status);
    if (has_come == 0) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    std::string envelope(size, '\0');
    MPI_Recv(envelope.data(), size, MPI_BYTE, status.MPI_SOURCE, envelope_tag, ranks_, MPI_STATUS_IGNORE);
    const auto tag = unpack<std::int64_t>({envelope.substr(size - sizeof(std::int64_t))});
    receiving_.push_back({status.MPI_SOURCE, tag, open_envelope(std::move(envelope))});
    receiving_.back().post_pieces(MPI_Irecv, ranks_);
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
      setup_.deliver(each->peer, each->tag, std::move(each->packet));
      each = receiving_.erase(each);
    }
    return has_news;
  }

  Setup setup_;
  Initialisation initialisation_;
  MPI_Comm ranks_ = private_world();
  Heartbeat heartbeat_{ranks_, beat_tag, setup_.stall};
  Collectives collectives_{heartbeat_, std::bind_front(&Mpi::set_overlapped, this)};
  int key_ = MPI_KEYVAL_INVALID;
  std::atomic<bool> are_packets_few_ = false;
  std::atomic<bool> is_overlapped_ = false;
  std::list<Transfer> sending_;
  std::list<Transfer> receiving_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::list<Transfer> posted_;
  std::jthread thread_;
};

}  // namespace
}  // namespace weft::runtime::mpi

void weft_open_transport(const weft::runtime::Transport::Setup& setup,
                         std::unique_ptr<weft::runtime::Transport>& transport) {
  transport = std::make_unique<weft::runtime::mpi::Mpi>(setup);
}
