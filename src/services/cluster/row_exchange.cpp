#include "services/cluster/row_exchange.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "runtime/ranges/rows.hpp"

namespace weft::cluster {
namespace {

struct RowMessage {
  std::string array;
  Ranges ranges;
  std::vector<Buffer> pieces{};

  static auto fields(auto& self) { return std::tie(self.array, self.ranges, self.pieces); }
};

// An array with no axes has one row.
Buffer as_rows(const Buffer& array) { return array.rank() == 0 ? array.reshaped({1}) : array; }

}  // namespace

Buffer rows_of(const Buffer& array, const std::string& name, runtime::Range rows) {
  Extents extents = as_rows(array).extents();
  if (rows.begin < 0 || rows.end < rows.begin || rows.end > extents[0])
    refuse("'{}' has {} rows, so it has not {} from row {}", name, extents[0], rows.length(), rows.begin);
  const std::int64_t offset = runtime::Rows(array.dtype(), extents, 0).offset(0, rows.begin);
  extents[0] = rows.length();
  return Buffer::view(array.dtype(), extents, static_cast<void*>(array.mutable_data() + offset));
}

std::vector<int> RowExchange::others() const {
  std::vector<int> groups;
  for (int step = 1; step < network_.size(); ++step) groups.push_back((network_.rank() + step) % network_.size());
  return groups;
}

void RowExchange::send(const std::vector<int>& groups, Tag tag, const std::string& array, const Ranges& ranges) {
  RowMessage message{array, ranges};
  for (const runtime::Range range : ranges) message.pieces.push_back(rows_of(arrays_.at(array), array, range));
  std::vector<std::future<void>> sent;
  for (const int group : groups) sent.push_back(network_.send(group, tag, pack(std::optional(message))));
  for (const std::future<void>& each : sent) each.wait();
}

Ranges RowExchange::receive(int group, Tag tag, const std::string& array) {
  const Buffer own = arrays_.at(array);
  const std::string waiting = fmt::format("group {} waits for '{}' from group {}", network_.rank(), array, group);
  const auto message = unpack<std::optional<RowMessage>>(network_.await(group, tag, waiting));
  if (!message) refuse("{}, which has ended", waiting);
  if (message->array != array) refuse("{}, which sends '{}'", waiting, message->array);
  for (std::size_t k = 0; const Buffer& piece : message->pieces) {
    const Buffer to = rows_of(own, array, message->ranges[k++]);
    if (to.dtype() != piece.dtype() || to.extents() != piece.extents())
      refuse("'{}' has another type or shape in group {} than in group {}", array, network_.rank(), group);
    std::copy_n(piece.data(), piece.byte_size(), to.mutable_data());
  }
  return message->ranges;
}

Rows RowExchange::perform(const modules::RowTransfer& transfer, const Ranges& computed) {
  if (transfer.group < 0 || transfer.group >= network_.size())
    refuse("there is no group {}; they count from 0 to {}", transfer.group, network_.size() - 1);
  const Ranges whole{{0, as_rows(arrays_.at(transfer.array)).extents()[0]}};
  switch (transfer.kind) {
    case modules::RowTransfer::Kind::all_to_all:
      send(others(), collectives, transfer.array, computed);
      for (const int group : others()) receive(group, collectives, transfer.array);
      return {};
    case modules::RowTransfer::Kind::broadcast:
      if (transfer.group == network_.rank()) {
        send(others(), collectives, transfer.array, whole);
      } else if (receive(transfer.group, collectives, transfer.array) != whole) {
        refuse("'{}' has another length in group {} than in group {}", transfer.array, network_.rank(), transfer.group);
      }
      return {};
    case modules::RowTransfer::Kind::send:
      send({transfer.group}, row_messages, transfer.array,
           {{transfer.rows.ofst, transfer.rows.ofst + transfer.rows.size}});
      return {};
    default: {
      const runtime::Range got = receive(transfer.group, row_messages, transfer.array).at(0);
      return {got.begin, got.length()};
    }
  }
}

void RowExchange::close() {
  for (const int group : others()) {
    for (const Tag tag : {collectives, row_messages}) network_.send(group, tag, pack(std::optional<RowMessage>()));
  }
}

}  // namespace weft::cluster
