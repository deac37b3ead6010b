// Rows of shared arrays on their way between groups.
#pragma once

#include "runtime/ranges/range.hpp"
#include "services/cluster/network.hpp"
#include "services/module/link.hpp"

namespace weft::cluster {

using Ranges = std::vector<runtime::Range>;

/// A view. Throws InputError unless the array has those rows.
Buffer rows_of(const Buffer& array, const std::string& name, runtime::Range rows);

class RowExchange {
 public:
  RowExchange(Network& network, modules::SharedArrays& arrays) : network_(network), arrays_(arrays) {}

  /// `computed` are the group's rows of the last round. Gives the rows that a `receive` has got.
  Rows perform(const modules::RowTransfer& transfer, const Ranges& computed);

  void send(const std::vector<int>& groups, Tag tag, const std::string& array, const Ranges& ranges);
  Ranges receive(int group, Tag tag, const std::string& array);

  /// Any group that waits for this one, or will, fails.
  void close();

 private:
  std::vector<int> others() const;

  Network& network_;
  modules::SharedArrays& arrays_;
};

}  // namespace weft::cluster
