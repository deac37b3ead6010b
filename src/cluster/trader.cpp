#include "cluster/trader.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "chunks/rows.hpp"

namespace weft::cluster {
namespace {

struct Parcel {
  std::string array;
  Ranges ranges;
  std::vector<Buffer> pieces{};

  static auto fields(auto& self) { return std::tie(self.array, self.ranges, self.pieces); }
};

// An array with no axes has one row.
Buffer as_rows(const Buffer& array) { return array.rank() == 0 ? array.reshaped({1}) : array; }

}  // namespace

Buffer rows_of(const Buffer& array, const std::string& name, chunks::Range rows) {
  Extents extents = as_rows(array).extents();
  if (rows.begin < 0 || rows.end < rows.begin || rows.end > extents[0])
    refuse("'{}' has {} rows, so it has not {} from row {}", name, extents[0], rows.length(), rows.begin);
  const std::int64_t offset = chunks::Rows(array.dtype(), extents, 0).offset(0, rows.begin);
  extents[0] = rows.length();
  return Buffer::view(array.dtype(), extents, static_cast<void*>(array.mutable_data() + offset));
}

std::vector<int> Trader::others() const {
  std::vector<int> groups;
  for (int step = 1; step < network_.size(); ++step) groups.push_back((network_.rank() + step) % network_.size());
  return groups;
}

void Trader::send(const std::vector<int>& groups, Tag tag, const std::string& array, const Ranges& ranges) {
  Parcel parcel{array, ranges};
  for (const chunks::Range range : ranges) parcel.pieces.push_back(rows_of(arrays_.at(array), array, range));
  std::vector<std::future<void>> sent;
  for (const int group : groups) sent.push_back(network_.send(group, tag, pack(std::optional(parcel))));
  for (const std::future<void>& each : sent) each.wait();
}

Ranges Trader::receive(int group, Tag tag, const std::string& array) {
  const Buffer own = arrays_.at(array);
  const auto parcel = unpack<std::optional<Parcel>>(network_.receive(group, tag));
  if (!parcel) refuse("group {} waits for '{}' from group {}, which has ended", network_.rank(), array, group);
  if (parcel->array != array)
    refuse("group {} waits for '{}' from group {}, which sends '{}'", network_.rank(), array, group, parcel->array);
  for (std::size_t k = 0; const Buffer& piece : parcel->pieces) {
    const Buffer to = rows_of(own, array, parcel->ranges[k++]);
    if (to.dtype() != piece.dtype() || to.extents() != piece.extents())
      refuse("'{}' has another type or shape in group {} than in group {}", array, network_.rank(), group);
    std::copy_n(piece.data(), piece.byte_size(), to.mutable_data());
  }
  return parcel->ranges;
}

Rows Trader::carry_out(const modules::Trade& trade, const Ranges& computed) {
  if (trade.group < 0 || trade.group >= network_.size())
    refuse("there is no group {}; they count from 0 to {}", trade.group, network_.size() - 1);
  const Ranges whole{{0, as_rows(arrays_.at(trade.array)).extents()[0]}};
  switch (trade.kind) {
    case modules::Trade::Kind::all_to_all:
      send(others(), collectives, trade.array, computed);
      for (const int group : others()) receive(group, collectives, trade.array);
      return {};
    case modules::Trade::Kind::broadcast:
      if (trade.group == network_.rank()) {
        send(others(), collectives, trade.array, whole);
      } else if (receive(trade.group, collectives, trade.array) != whole) {
        refuse("'{}' has another length in group {} than in group {}", trade.array, network_.rank(), trade.group);
      }
      return {};
    case modules::Trade::Kind::send:
      send({trade.group}, parcels, trade.array, {{trade.rows.ofst, trade.rows.ofst + trade.rows.size}});
      return {};
    default: {
      const chunks::Range got = receive(trade.group, parcels, trade.array).at(0);
      return {got.begin, got.length()};
    }
  }
}

void Trader::close() {
  for (const int group : others()) {
    for (const Tag tag : {collectives, parcels}) network_.send(group, tag, pack(std::optional<Parcel>()));
  }
}

}  // namespace weft::cluster
