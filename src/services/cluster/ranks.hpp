// The ranks as rank 0's RemoteWorkers. This is the first level of scheduling.
#pragma once

#include <set>

#include "services/cluster/rank.hpp"

namespace weft::cluster {

class Ranks final : public runtime::RemoteWorkers {
 public:
  struct Setup {
    std::vector<std::string> names;
    bool is_static;
    bool shares_files;
    ConfigurationFile* application;  // May be null. It is checked for edits as each round opens.
  };

  Ranks(Network& network, Rank& own, Setup setup);

  std::int64_t length_for(const Demand& demand) const { return policy_(demand); }

  /// Has the other ranks follow the next run of a sharded program.
  void summon(const ir::Program& program);

  std::vector<std::string> names() const override { return setup_.names; }
  bool is_ready(std::size_t worker) const override;
  Loaded load(const ir::Program& program, bool is_shared) override;
  std::unique_ptr<Round> open(std::size_t program, std::vector<Argument> common) override;

 private:
  class OpenRound;
  enum class Use : std::uint8_t { read, write };

  template <class Reply>
  Reply ask(int rank, const Order& order);
  template <class Reply>
  std::vector<Reply> ask_all(const Order& order, const std::function<Reply()>& own);
  void take_shares();
  bool can_use(int rank, const std::string& file, Use use);

  Network& network_;
  Rank& own_;
  Setup setup_;
  Policy policy_;
  std::size_t programs_ = 0;

  mutable std::mutex mutex_;
  std::set<std::size_t> idle_;  // The ranks that have no worker.
  std::set<std::int64_t> open_;
  std::map<std::pair<int, std::string>, bool> usable_;
};

}  // namespace weft::cluster
