// The arrays of one run: their extents in the frame, and their memory from a pool.
#pragma once

#include <span>

#include "runtime/memory_pool.hpp"

namespace weft::runtime {

class ArrayStore {
 public:
  ArrayStore(const ir::Program& program, ir::Frame& frame, MemoryPool& pool)
      : program_(program), frame_(frame), pool_(pool) {}

  ir::Frame& frame() const { return frame_; }

  /// Works out the array's extents and puts them in the frame.
  void measure(ir::ArrayId array);
  std::span<const std::int64_t> extents_of(ir::ArrayId array) const;
  std::size_t bytes_in(ir::ArrayId array) const;
  /// The same, but an empty array needs room for the axes after its last empty one (see StoredArray).
  std::size_t room_for(ir::ArrayId array) const;

  /// Gives a measured array memory from the pool.
  void provide_memory(ir::ArrayId array);
  void release(std::span<const ir::ArrayId> arrays);
  /// Each of `to` takes over the memory of the array beside it in `from`, all at once.
  void hand_over(std::span<const ir::ArrayId> to, std::span<const ir::ArrayId> from);
  void copy(ir::ArrayId to, ir::ArrayId from);

  /// These two grow an array by rows. Its first extent must be a variable, which they set.
  void start_with_no_rows(ir::ArrayId array);
  void append(ir::ArrayId onto, ir::ArrayId rows);

  /// Overwrites an array in host memory. Only an array that is appended to may change its length.
  void replace(ir::ArrayId array, const Buffer& elements);

 private:
  void set_free_extents(ir::ArrayId array, std::span<const std::int64_t> extents);
  void set_length(ir::ArrayId array, std::int64_t rows);

  const ir::Program& program_;
  ir::Frame& frame_;
  MemoryPool& pool_;
  std::vector<ir::StoredArray> in_transit_;
};

}  // namespace weft::runtime
