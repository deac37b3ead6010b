// Signs of life round a ring: each rank sends them to the next, and watches the one before it.
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>

namespace weft::runtime::mpi {

class Heartbeat {
 public:
  Heartbeat(MPI_Comm ranks, int tag, std::chrono::duration<double> stall);

  /// These are for the polling thread. The first aborts the job if the rank before has been silent too long.
  void advance(bool is_leaving);
  /// Once all ranks are leaving: takes in the last beats.
  void close();

  /// Counts a barrier of all ranks.
  void enter_barrier() { ++barriers_; }
  /// Throws RunError if the rank before has left without entering that barrier.
  void expect_company() const;

 private:
  using Clock = std::chrono::steady_clock;

  enum class State : std::uint8_t { working, leaving, closed };

  struct Beat {
    State state = State::working;
    std::int64_t barriers = 0;
    std::array<char, 64> host{};
  };

  void send(State state);
  void receive();
  void receive_what_has_come();

  MPI_Comm ranks_;
  int tag_;
  int rank_ = 0;
  int before_ = 0;
  int after_ = 0;
  std::chrono::duration<double> stall_;

  Beat own_;
  Beat heard_;
  MPI_Request sending_ = MPI_REQUEST_NULL;
  Clock::time_point last_look_ = Clock::now();
  Clock::duration silence_{};

  std::atomic<std::int64_t> barriers_ = 0;
  std::atomic<std::int64_t> last_barrier_before_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace weft::runtime::mpi
