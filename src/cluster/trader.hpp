// Rows of shared arrays on their way between groups.
#pragma once

#include "chunks/range.hpp"
#include "cluster/network.hpp"
#include "module/link.hpp"

namespace weft::cluster {

using Ranges = std::vector<chunks::Range>;

/// A view. Throws InputError unless the array has those rows.
Buffer rows_of(const Buffer& array, const std::string& name, chunks::Range rows);

class Trader {
 public:
  Trader(Network& network, modules::SharedArrays& arrays) : network_(network), arrays_(arrays) {}

  /// `computed` are the group's rows of the last round. Gives the rows that a `receive` has got.
  Rows carry_out(const modules::Trade& trade, const Ranges& computed);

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
