// One launch of a phase as work in ranges: getting each range's operands to a worker, and its results back.
#pragma once

#include <map>
#include <mutex>

#include "runtime/balance/balancer.hpp"
#include "runtime/checkpoint/recorder.hpp"
#include "runtime/device_set.hpp"
#include "runtime/ranges/chunk.hpp"
#include "runtime/ranges/host_memory.hpp"
#include "runtime/ranges/subtrees.hpp"

namespace weft::runtime {

/// What the launches of one run share. An array is in the frame, in host memory, unless it is in one of the maps.
struct LaunchContext {
  DeviceSet& device_set;
  ir::Frame frame{};
  std::map<ir::ArrayId, const Source*> unread{};
  std::map<ir::ArrayId, Sink> passed_on{};       // Results that leave range by range.
  std::map<ir::ArrayId, FileLocation> placed{};  // Arrays that remote workers read or write in files.

  std::mutex mutex{};  // Guards the observer and `warnings`.
  std::vector<std::string> warnings{};
};

class RangeLaunch final : public Work {
 public:
  /// The results have their extents in the frame.
  RangeLaunch(LaunchContext& context, std::size_t kernel);

  /// Call before `prepare`. Ranges found in the journal section are not computed, and the others are added to it.
  void record_on(std::optional<JournalSection> section) { section_ = std::move(section); }

  const Chunker& chunker() const { return chunker_; }
  /// The operands of which a single range reads more than half, so that they are best loaded whole.
  std::vector<ir::ArrayId> needed_whole() const;

  /// Sizes the ranges, sharing memory among `launches` concurrent launches. With `alone`, that worker does all the
  /// work, or else the next one that can. Throws RunError if not even one item fits.
  Terms prepare(Range range, const HostMemory& memory, std::size_t launches, std::optional<std::size_t> alone);
  /// Frees memory that a device would otherwise keep for the next launch, if it is much.
  void tidy();

  std::size_t workers() const override { return context_.device_set.size(); }
  std::int64_t limit(std::size_t worker) const override;
  void fetch(std::size_t slot, Range range) override;
  double compute(std::size_t slot, std::size_t worker) override;
  void deliver(std::size_t slot) override;
  void drop(std::size_t worker, const std::exception_ptr& cause) override;
  void observe(Event event) override;

 private:
  struct Slot {
    Chunk chunk;
    Task task;
    std::vector<Argument> outputs;
    Results results;
    bool is_known = false;
    std::map<std::size_t, Buffer> blocks;  // By operand, and then by result. They are kept for the next range.

    Buffer reserve(std::size_t which, DType type, Extents extents);
  };

  struct Bytes {
    double host = 0;
    double device = 0;
  };

  Extents extents_of(ir::ArrayId array, int axis = Split::no_axis, Range part = {}) const;
  bool is_in_place(ir::ArrayId array, int axis, Range part) const;
  bool is_result_in_place(ir::ArrayId result, const Chunk& chunk) const;
  Buffer view_of(ir::ArrayId array, int axis, Range part) const;
  bool is_common(const Operand& operand) const;
  void open_round();
  Buffer gather(Slot& slot, std::size_t which) const;
  void fetch_operand(Slot& slot, std::size_t which) const;
  void place_result(Slot& slot, std::size_t which) const;
  TaskResult run(Slot& slot, std::size_t worker);
  void keep_whole_operands(std::vector<Argument>& arguments, std::size_t worker, DeviceMemory& memory);
  void put_in_order(const Slot& slot, std::size_t which) const;
  void reduce(const Buffer& partial);

  Bytes bytes_for(Range range) const;
  double most_bytes(std::int64_t items, double Bytes::* where) const;
  std::int64_t items_within(double bytes, double Bytes::* where) const;
  std::int64_t capacity(std::size_t worker) const;

  LaunchContext& context_;
  std::size_t number_;
  const ir::Program& program_;
  const compiler::Kernel& kernel_;
  const Phase& phase_;
  Chunker chunker_;

  Range range_;
  std::optional<std::size_t> alone_;
  std::int64_t longest_ = 0;
  std::vector<Slot> slots_;
  std::unique_ptr<RemoteWorkers::Round> round_;
  std::optional<JournalSection> section_;
  std::optional<SubtreeJoiner> subtrees_;
  std::size_t appended_ = 0;  // Bytes.

  mutable std::mutex mutex_;                                         // Guards these two maps, and a reduction's result.
  std::map<std::size_t, std::map<std::string, Buffer>> on_devices_;  // By worker and port.
  mutable std::map<std::size_t, std::int64_t> capacities_;
};

}  // namespace weft::runtime
