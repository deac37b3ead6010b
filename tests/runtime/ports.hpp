// Sources and sinks over buffers.
#pragma once

#include <algorithm>
#include <vector>

#include "weft/weft.hpp"

namespace weft::testing {

inline Source source_of(const Buffer& array) {
  return {array.dtype(), array.extents(), [array](std::uint64_t offset, std::span<std::byte> to) {
            if (offset + to.size() > array.byte_size()) throw InternalError("a source is read past its end");
            std::copy_n(array.data() + offset, to.size(), to.data());
          }};
}

class Collector {
 public:
  Sink sink() {
    return [this](const Buffer& rows) { pieces_.push_back(rows.clone()); };
  }

  std::size_t pieces() const { return pieces_.size(); }

  Buffer joined() const {
    Extents extents = pieces_.at(0).extents();
    for (std::size_t k = 1; k < pieces_.size(); ++k) extents.at(0) += pieces_[k].extents().at(0);
    const Buffer all(pieces_[0].dtype(), extents);
    std::byte* to = all.mutable_data();
    for (const Buffer& piece : pieces_) to = std::copy_n(piece.data(), piece.byte_size(), to);
    return all;
  }

 private:
  std::vector<Buffer> pieces_;
};

}  // namespace weft::testing
