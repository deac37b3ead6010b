// The arrays of one run: their extents in the frame, and their memory.
#pragma once

#include <span>

#include "runtime/memory_pool.hpp"

namespace weft::runtime {

class ArrayStore {
 public:
  ArrayStore(const ir::Program& program, ir::Frame& frame) : program_(program), frame_(frame) {}
  virtual ~ArrayStore() = default;

  const ir::Program& program() const { return program_; }
  ir::Frame& frame() const { return frame_; }

  /// Works out the array's extents and puts them in the frame.
  void measure(ir::ArrayId array);
  std::span<const std::int64_t> extents_of(ir::ArrayId array) const;
  std::size_t bytes_in(ir::ArrayId array) const;
  /// The same, but an empty array needs room for the axes after its last empty one (see StoredArray).
  std::size_t room_for(ir::ArrayId array) const;

  /// Gives a measured array memory.
  virtual void provide_memory(ir::ArrayId array) = 0;
  virtual void release(std::span<const ir::ArrayId> arrays) = 0;
  /// Each of `to` takes over the memory of the array beside it in `from`, all at once.
  void hand_over(std::span<const ir::ArrayId> to, std::span<const ir::ArrayId> from);
  virtual void copy(ir::ArrayId to, ir::ArrayId from) = 0;

  /// These two grow an array by rows. Its first extent must be a variable, which they set.
  void start_with_no_rows(ir::ArrayId array);
  virtual void append(ir::ArrayId onto, ir::ArrayId rows) = 0;

  /// Gives one of a loop's arrays new memory, of these extents. Throws InputError unless they suit it.
  void renew(ir::ArrayId array, std::span<const std::int64_t> extents);

 protected:
  void set_length(ir::ArrayId array, std::int64_t rows);

 private:
  const ir::Program& program_;
  ir::Frame& frame_;
  std::vector<ir::StoredArray> in_transit_;
};

/// Each array is whole, in memory from a pool.
class PooledStore final : public ArrayStore {
 public:
  PooledStore(const ir::Program& program, ir::Frame& frame, MemoryPool& pool)
      : ArrayStore(program, frame), pool_(pool) {}

  void provide_memory(ir::ArrayId array) override;
  void release(std::span<const ir::ArrayId> arrays) override;
  void copy(ir::ArrayId to, ir::ArrayId from) override;
  void append(ir::ArrayId onto, ir::ArrayId rows) override;

 private:
  MemoryPool& pool_;
};

/// Gives the variables that are an array's free extents these values.
void set_free_extents(const ir::Program& program, ir::ArrayId array, std::span<const std::int64_t> extents,
                      ir::Frame& frame);

/// The bytes that an array of these extents must have, as in `ArrayStore::room_for`.
std::size_t room_for(DType type, std::span<const std::int64_t> extents);

}  // namespace weft::runtime
