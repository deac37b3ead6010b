#include "runtime/ranks/mpi/heartbeat.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/errors.hpp"

namespace weft::runtime::mpi {
namespace {

constexpr std::chrono::milliseconds beat_interval{250};

}  // namespace

Heartbeat::Heartbeat(MPI_Comm ranks, int tag, std::chrono::duration<double> stall)
    : ranks_(ranks), tag_(tag), stall_(stall) {
  int size = 0;
  MPI_Comm_rank(ranks, &rank_);
  MPI_Comm_size(ranks, &size);
  before_ = (rank_ + size - 1) % size;
  after_ = (rank_ + 1) % size;
  gethostname(own_.host.data(), own_.host.size() - 1);
  send(State::working);
}

void Heartbeat::send(State state) {
  own_.state = state;
  own_.barriers = barriers_;
  MPI_Isend(&own_, sizeof own_, MPI_BYTE, after_, tag_, ranks_, &sending_);
}

void Heartbeat::receive() {
  MPI_Recv(&heard_, sizeof heard_, MPI_BYTE, before_, tag_, ranks_, MPI_STATUS_IGNORE);
  silence_ = {};
  if (heard_.state != State::working) last_barrier_before_ = heard_.barriers;
}

void Heartbeat::receive_what_has_come() {
  for (int has_come = 1; has_come != 0;) {
    MPI_Iprobe(before_, tag_, ranks_, &has_come, MPI_STATUS_IGNORE);
    if (has_come != 0) receive();
  }
}

void Heartbeat::advance(bool is_leaving) {
  const Clock::time_point now = Clock::now();
  if (now - last_look_ < beat_interval) return;
  // The time for which this rank itself was suspended, perhaps with all others, does not count.
  silence_ += std::min<Clock::duration>(now - std::exchange(last_look_, now), 2 * beat_interval);
  int is_sent = 0;
  MPI_Test(&sending_, &is_sent, MPI_STATUS_IGNORE);
  if (is_sent != 0) send(is_leaving ? State::leaving : State::working);
  receive_what_has_come();
  if (silence_ < stall_) return;
  fmt::print(stderr, "weft: rank {}{}{} has shown no sign of life for {} s, so the job is ended\n", before_,
             heard_.host[0] != 0 ? " on " : "", heard_.host.data(), stall_.count());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void Heartbeat::close() {
  // A send may end only once it is received, as MPICH's does where a lone rank sends to itself.
  for (int is_sent = 0; is_sent == 0; MPI_Test(&sending_, &is_sent, MPI_STATUS_IGNORE)) receive_what_has_come();
  send(State::closed);
  while (heard_.state != State::closed) receive();
  MPI_Wait(&sending_, MPI_STATUS_IGNORE);
}

void Heartbeat::expect_company() const {
  if (last_barrier_before_ < barriers_)
    fail("rank {} has ended, while rank {} waits for it; every rank must make the same calls", before_, rank_);
}

}  // namespace weft::runtime::mpi
