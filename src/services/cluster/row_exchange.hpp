// Transfers rows of shared arrays between groups.
#pragma once

#include "runtime/ranges/range.hpp"
#include "services/cluster/network.hpp"
#include "services/module/link.hpp"

namespace weft::cluster {

using Ranges = std::vector<runtime::Range>;

/// Returns a view of the rows. Throws InputError if they are out of range.
Buffer rows_of(const Buffer& array, const std::string& name, runtime::Range rows);

class RowExchange {
 public:
  RowExchange(Network& network, modules::SharedArrays& arrays) : network_(network), arrays_(arrays) {}

  /// `computed` lists the rows that this group computed in the last round. For a `receive`, returns the rows received.
  Rows perform(const modules::RowTransfer& transfer, const Ranges& computed);

  void send(const std::vector<int>& groups, Tag tag, const std::string& array, const Ranges& ranges);
  Ranges receive(int group, Tag tag, const std::string& array);

  /// Tells the other groups that this one has ended, so that a receive from it fails instead of hanging.
  void close();

 private:
  std::vector<int> others() const;

  Network& network_;
  modules::SharedArrays& arrays_;
};

}  // namespace weft::cluster
