#include "services/cluster/network.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/library.hpp"

namespace weft::cluster {
namespace {

// What Open MPI, PMIx, the Hydra of MPICH and Intel MPI (in its two modes), and Cray's PALS set for each process.
constexpr std::array launcher_marks{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID"};
// Variables with the number of processes launched. Slurm's is last, since another launcher may run in a Slurm step.
constexpr std::array launcher_sizes{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
                                    "SLURM_STEP_NUM_TASKS"};

bool has_launcher() {
  return std::ranges::any_of(launcher_marks, [](const char* name) { return environment(name).has_value(); });
}

// Under a launcher that it does not know, MPI makes each process rank 0 of 1.
void expect_whole_launch(int ranks) {
  for (const char* name : launcher_sizes) {
    const std::optional<std::string> launched = environment(name);
    if (!launched) continue;
    if (std::strtol(launched->c_str(), nullptr, 10) <= ranks) return;
    if (std::string_view(name).starts_with("SLURM"))
      refuse("srun has started these tasks without MPI, so each would do all the work; use 'srun --mpi=pmix'");
    refuse(
        "the launcher has started {} processes ({}), but MPI has joined only {}, so each would do all the work; use "
        "the mpirun of the Open MPI that Weft was built with",
        *launched, name, ranks);
  }
}

}  // namespace

Network::Network() {
  if (has_launcher()) {
    // RTLD_GLOBAL, since Open MPI's plugins look up libmpi's symbols.
    void* const module = dlopen((module_folder() / "mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* const entry = module != nullptr ? dlsym(module, "weft_open_transport") : nullptr;
    if (entry == nullptr) fail("a cluster needs Open MPI, and a Weft that was built with it: {}", dlerror());
    reinterpret_cast<decltype(&weft_open_transport)>(entry)(std::bind_front(&Network::deliver, this), transport_);
  }
  expect_whole_launch(size());
}

Network::~Network() {
  for (int other = 1; other < size() && rank() == 0; ++other) send(other, alarm, pack(Failure{"the job has ended"}));
}

std::future<void> Network::send(int to, std::int64_t tag, Packet packet) {
  if (to != rank()) return transport_->send(to, tag, std::move(packet));
  for (Buffer& array : packet.arrays) array = array.clone();
  deliver(to, tag, std::move(packet));
  std::promise<void> sent;
  sent.set_value();
  return sent.get_future();
}

void Network::deliver(int from, std::int64_t tag, Packet packet) {
  std::unique_lock lock(mutex_);
  if (tag == alarm) {
    if (!failure_) failure_ = unpack<Failure>(packet);
    lock.unlock();
    stop_.request_stop();
    return;
  }
  mail_.emplace(std::pair(from, tag), std::move(packet));
  if (const auto waiter = waiting_.find({from, tag}); waiter != waiting_.end()) waiter->second->notify_one();
}

// Each waiter has its own condition variable, since rank 0 may have thousands of waiting threads.
Packet Network::receive(int from, std::int64_t tag) {
  const std::pair address(from, tag);
  std::condition_variable_any has_come;
  std::unique_lock lock(mutex_);
  if (!waiting_.emplace(address, &has_come).second) bug("two threads wait for one packet");
  has_come.wait(lock, stop_.get_token(), [&] { return mail_.contains(address); });
  waiting_.erase(address);
  Packet packet = mail_.contains(address) ? std::move(mail_.extract(mail_.lower_bound(address)).mapped()) : Packet();
  lock.unlock();
  throw_if_stopped();
  return packet;
}

void Network::throw_if_stopped() const {
  if (!stop_.stop_requested()) return;
  const std::lock_guard lock(mutex_);
  if (failure_) failure_->raise();
  throw Cancelled();
}

}  // namespace weft::cluster
