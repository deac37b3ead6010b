// Arrays that a run reads from a file, or writes to one.
#pragma once

#include <algorithm>
#include <optional>

#include "runtime/remote_workers.hpp"
#include "weft/job.hpp"

namespace weft::runtime {

/// Ranks that see the same file read their own shards from `place`.
struct ArrayReader {
  Source source;
  std::optional<FileLocation> place{};
};

inline ArrayReader reader_of(const Buffer& elements) {
  return {{elements.dtype(), elements.extents(), [elements](std::uint64_t offset, std::span<std::byte> to) {
             std::copy_n(elements.data() + offset, to.size(), to.data());
           }}};
}

/// Makes room in a file for a whole array, which other processes then write.
using Reservation = std::function<FileLocation(DType, const Extents&)>;

/// Either the sink gets all rows, or `reserve` is called.
struct ArrayWriter {
  Sink sink;
  Reservation reserve{};
};

/// The files behind some sources and sinks, by port, so that other processes can read and write their own parts.
struct FileLocations {
  std::map<std::string, FileLocation> inputs{};
  std::map<std::string, Reservation> outputs{};
};

}  // namespace weft::runtime
