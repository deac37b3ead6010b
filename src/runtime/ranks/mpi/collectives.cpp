#include "runtime/ranks/mpi/collectives.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

#include "base/errors.hpp"

namespace weft::runtime::mpi {
namespace {

using Clock = std::chrono::steady_clock;
using Message = Communicator::Message;

// MPI counts in `int`.
constexpr std::size_t most_bytes_at_once = 1 << 30;
// Over TCP, Open MPI sends more than 64 KiB only once the receiver has agreed. That answer queues behind the halo that
// goes the other way, so the two would take turns.
constexpr std::size_t halo_portion = 60'000;
constexpr std::size_t most_halo_portions = 256;
// A wait spins, then gives way to other processes, and at last sleeps for a small part of the time so far.
constexpr std::chrono::microseconds spin_time{20};
constexpr std::chrono::milliseconds waking_time{10};
constexpr std::chrono::milliseconds longest_nap{1};
constexpr int waiting_per_nap = 32;

// MPI passes nothing of the caller's to a reduction's function.
thread_local const Communicator::Combine* current_combine = nullptr;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature.
void call_combine(void* earlier, void* later, int* count, MPI_Datatype* /*type*/) {
  if (*count > 0) (*current_combine)(static_cast<const std::byte*>(earlier), static_cast<std::byte*>(later));
}

template <class Visit>
void for_each_portion(std::span<std::byte> bytes, const Visit& visit, std::size_t most = most_bytes_at_once) {
  for (std::size_t at = 0; at < bytes.size(); at += most)
    visit(bytes.data() + at, static_cast<int>(std::min(most, bytes.size() - at)));
}

// For each peer, one datatype of all its messages, at their addresses.
class PeerTypes {
 public:
  PeerTypes(std::span<const Message> messages, int size) : counts(size), types(size, MPI_BYTE) {
    std::map<int, std::pair<std::vector<int>, std::vector<MPI_Aint>>> blocks;
    for (const Message& message : messages) {
      for_each_portion({message.data.get(), message.bytes}, [&](std::byte* data, int count) {
        blocks[message.peer].first.push_back(count);
        MPI_Get_address(data, &blocks[message.peer].second.emplace_back());
      });
    }
    for (const auto& [peer, own] : blocks) {
      MPI_Type_create_hindexed(static_cast<int>(own.first.size()), own.first.data(), own.second.data(), MPI_BYTE,
                               &types[peer]);
      MPI_Type_commit(&types[peer]);
      counts[peer] = 1;
    }
  }
  PeerTypes(const PeerTypes&) = delete;
  PeerTypes& operator=(const PeerTypes&) = delete;
  ~PeerTypes() {
    for (MPI_Datatype& type : types) {
      if (type != MPI_BYTE) MPI_Type_free(&type);
    }
  }

  std::vector<int> counts;
  std::vector<MPI_Datatype> types;
};

std::string describe_status(int status) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  return text.data();
}

bool are_done(std::span<MPI_Request> requests) {
  int flag = 0;
  MPI_Testall(static_cast<int>(requests.size()), requests.data(), &flag, MPI_STATUSES_IGNORE);
  return flag != 0;
}

}  // namespace

class Collectives::Pending final : public Exchange {
 public:
  Pending(Collectives& owner, std::vector<Message> sends, std::vector<Message> receives)
      : owner_(owner), memory_(std::make_unique<std::array<std::vector<Message>, 2>>()) {
    const auto post = [&](const auto& operation, const std::vector<Message>& messages) {
      for (const Message& message : messages) {
        const auto post_portion = [&](std::byte* data, int count) {
          operation(data, count, MPI_BYTE, message.peer, 0, owner.all_, &requests_.emplace_back());
        };
        for_each_portion({message.data.get(), message.bytes}, post_portion,
                         std::clamp(message.bytes / most_halo_portions, halo_portion, most_bytes_at_once));
      }
    };
    post(MPI_Irecv, receives);
    post(MPI_Isend, sends);
    *memory_ = {std::move(sends), std::move(receives)};
  }

  // After a failure MPI may still use the memory at any time.
  ~Pending() override {
    if (!requests_.empty()) std::ignore = memory_.release();
  }

  bool has_arrived() override { return are_done(requests_); }

  void wait() override {
    owner_.set_overlapped_(false);
    owner_.wait_for(requests_);
    requests_.clear();
  }

 private:
  Collectives& owner_;
  std::unique_ptr<std::array<std::vector<Message>, 2>> memory_;
  std::vector<MPI_Request> requests_;
};

Collectives::Collectives(Heartbeat& heartbeat, std::function<void(bool)> set_overlapped)
    : heartbeat_(heartbeat), set_overlapped_(std::move(set_overlapped)) {
  MPI_Comm_dup(MPI_COMM_WORLD, &all_);
  MPI_Comm_set_errhandler(all_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(all_, &rank_);
  MPI_Comm_size(all_, &size_);
  MPI_Op_create(call_combine, 0, &combine_);
  groups_[everyone()] = all_;
}

void Collectives::wait_for(std::span<MPI_Request> requests) {
  const Clock::time_point started = Clock::now();
  while (!are_done(requests)) {
    const Clock::duration waited = Clock::now() - started;
    if (waited < spin_time) continue;
    while_waiting();
    heartbeat_.expect_company();
    waited < waking_time
        ? std::this_thread::yield()
        : std::this_thread::sleep_for(std::min<Clock::duration>(waited / waiting_per_nap, longest_nap));
  }
}

void Collectives::meet(MPI_Comm ranks) {
  if (is_closed_) fail("the cluster cannot be used once MPI has been finalised");
  if (ranks == all_) heartbeat_.enter_barrier();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(ranks, &request);
  wait_for({&request, 1});
}

std::unique_ptr<Communicator::Exchange> Collectives::start(std::vector<Message> sends, std::vector<Message> receives,
                                                           bool is_overlapped) {
  auto pending = std::make_unique<Pending>(*this, std::move(sends), std::move(receives));
  if (is_overlapped) set_overlapped_(true);
  return pending;
}

void Collectives::all_to_all(std::span<const Message> sends, std::span<const Message> receives) {
  const PeerTypes sent(sends, size_);
  const PeerTypes received(receives, size_);
  const std::vector<int> zeros(size_);
  meet(all_);
  MPI_Alltoallw(MPI_BOTTOM, sent.counts.data(), zeros.data(), sent.types.data(), MPI_BOTTOM, received.counts.data(),
                zeros.data(), received.types.data(), all_);
}

void Collectives::all_gather(std::byte* all, std::span<const std::size_t> sizes) {
  const std::size_t total = std::reduce(sizes.begin(), sizes.end());
  if (total > most_bytes_at_once || std::ranges::count(sizes, total) > 0) {
    for (int root = 0; const std::size_t size : sizes) broadcast(root++, {std::exchange(all, all + size), size});
    return;
  }
  const std::vector<int> counts(sizes.begin(), sizes.end());
  std::vector<int> offsets(size_);
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  meet(all_);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, counts.data(), offsets.data(), MPI_BYTE, all_);
}

void Collectives::broadcast(int root, std::span<std::byte> bytes) {
  for_each_portion(bytes, [&](std::byte* data, int count) {
    meet(all_);
    MPI_Bcast(data, count, MPI_BYTE, root, all_);
  });
}

MPI_Comm Collectives::communicator_of(RankGroup group) {
  if (const auto known = groups_.find(group); known != groups_.end()) return known->second;
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): MPI takes one.
  int range[1][3] = {{group.first, group.first + (group.count - 1) * group.stride, group.stride}};
  MPI_Comm_group(all_, &all);
  MPI_Group_range_incl(all, 1, range, &some);
  meet(all_);
  MPI_Comm& made = groups_[group];
  MPI_Comm_create(all_, some, &made);
  MPI_Group_free(&some);
  MPI_Group_free(&all);
  return made;
}

// The value is one element, so MPI cannot cut it up.
void Collectives::reduce_by(Reduction reduction, MPI_Comm ranks, std::span<std::byte> value, const Combine& combine) {
  if (!std::in_range<int>(value.size())) fail("the partial results of a reduction take 2 GiB or more");
  meet(ranks);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(value.size()), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  current_combine = &combine;
  reduction(MPI_IN_PLACE, value.data(), 1, type, combine_, ranks);
  MPI_Type_free(&type);
}

void Collectives::all_reduce(RankGroup group, std::span<std::byte> value, const Combine& combine) {
  MPI_Comm ranks = communicator_of(group);
  if (!value.empty()) reduce_by(MPI_Allreduce, ranks, value, combine);
}

void Collectives::exclusive_scan(std::span<std::byte> value, const Combine& combine) {
  reduce_by(MPI_Exscan, all_, value, combine);
}

// Each rank's stretches are long, so the independent calls suit them. Collective ones would send them between ranks.
void Collectives::use_file(const std::string& path, std::span<const FileStretch> stretches, bool writes) {
  const auto expect = [&](bool holds, std::string_view cause) {
    if (!holds) fail("cannot {} {}: {}", writes ? "write" : "read", path, cause);
  };
  const auto check = [&](int status) {
    if (status != MPI_SUCCESS) expect(false, describe_status(status));
  };
  MPI_File file = MPI_FILE_NULL;
  meet(all_);
  check(MPI_File_open(all_, path.c_str(), writes ? MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
  for (const FileStretch& stretch : stretches) {
    for_each_portion(stretch.memory, [&](std::byte* data, int count) {
      const MPI_Offset offset = stretch.offset + (data - stretch.memory.data());
      MPI_Status status;
      check(writes ? MPI_File_write_at(file, offset, data, count, MPI_BYTE, &status)
                   : MPI_File_read_at(file, offset, data, count, MPI_BYTE, &status));
      int done = 0;
      MPI_Get_count(&status, MPI_BYTE, &done);
      expect(done == count, writes ? "only a part was written; the disk may be full" : "it has been cut short");
    });
  }
  meet(all_);
  if (writes) check(MPI_File_sync(file));
  check(MPI_File_close(&file));
  if (writes) meet(all_);
}

void Collectives::read_file(const std::string& path, std::span<const FileStretch> stretches) {
  use_file(path, stretches, false);
}

void Collectives::write_file(const std::string& path, std::span<const FileStretch> stretches) {
  use_file(path, stretches, true);
}

}  // namespace weft::runtime::mpi
