// The Communicator, on MPI.
//
// A collective operation cannot be cancelled, and only the blocking ones have the best algorithms. So each follows a
// barrier that can be left, and starts only when all its ranks are there.
#pragma once

#include <map>

#include "runtime/ranks/communicator.hpp"
#include "runtime/ranks/mpi/heartbeat.hpp"

namespace weft::runtime::mpi {

class Collectives final : public Communicator {
 public:
  /// `set_overlapped` tells the polling thread whether an exchange needs it.
  Collectives(Heartbeat& heartbeat, std::function<void(bool)> set_overlapped);

  /// Call it before MPI is finalised.
  void close() { is_closed_ = true; }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::unique_ptr<Exchange> start(std::vector<Message> sends, std::vector<Message> receives,
                                  bool is_overlapped) override;
  void all_to_all(std::span<const Message> sends, std::span<const Message> receives) override;
  void all_gather(std::byte* all, std::span<const std::size_t> sizes) override;
  void broadcast(int root, std::span<std::byte> bytes) override;
  void all_reduce(RankGroup group, std::span<std::byte> value, const Combine& combine) override;
  void exclusive_scan(std::span<std::byte> value, const Combine& combine) override;
  void read_file(const std::string& path, std::span<const FileStretch> stretches) override;
  void write_file(const std::string& path, std::span<const FileStretch> stretches) override;

 private:
  class Pending;
  using Reduction = int (*)(const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm);

  void wait_for(std::span<MPI_Request> requests);
  void meet(MPI_Comm ranks);
  MPI_Comm communicator_of(RankGroup group);
  void reduce_by(Reduction reduction, MPI_Comm ranks, std::span<std::byte> value, const Combine& combine);
  void use_file(const std::string& path, std::span<const FileStretch> stretches, bool writes);

  Heartbeat& heartbeat_;
  std::function<void(bool)> set_overlapped_;
  MPI_Comm all_ = MPI_COMM_NULL;
  MPI_Op combine_ = MPI_OP_NULL;
  int rank_ = 0;
  int size_ = 1;
  bool is_closed_ = false;
  std::map<RankGroup, MPI_Comm> groups_;
};

}  // namespace weft::runtime::mpi
