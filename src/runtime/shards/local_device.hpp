// One rank's own device, or devices: its memory, copies of boxes within that, and programs that run on it.
#pragma once

#include <map>

#include "runtime/chunked_run.hpp"
#include "runtime/ranges/box.hpp"

namespace weft::runtime {

/// A box of an array, row-major. Copies share the memory.
struct Block {
  DType type = DType::uint8;
  Box box{};
  std::shared_ptr<std::byte> memory{};

  std::size_t bytes() const { return volume_of(box) * size_of(type); }
  /// These two are for a block in host memory.
  Buffer view() const { return Buffer::view(type, extents_of(box), static_cast<void*>(memory.get())); }
  template <class T>
  std::span<T> elements() const {
    return {reinterpret_cast<T*>(memory.get()), static_cast<std::size_t>(volume_of(box))};
  }
};

/// Between two blocks in host memory.
void copy_box(const Block& to, const Block& from, const Box& part);

/// A program that is compiled when it is first run.
class LocalProgram {
 public:
  explicit LocalProgram(ir::Program program) : program_(std::move(program)) {}

 private:
  friend class LocalDevice;

  ir::Program program_;
  std::optional<CompiledPlan> whole_;
  std::optional<DeviceSet> in_chunks_;
  decltype(RunState::workers) speeds_;
};

/// Several devices keep their blocks in host memory, and share each run in chunks. For one thread at a time.
///
/// Work that is enqueued may be put off, so the host reads and writes only what `to_host` and `allocate_on_host` give.
class LocalDevice {
 public:
  struct Totals {
    double run_seconds = 0;
    double backlog_seconds = 0;  // Besides those.
    double compile_seconds = 0;
    std::size_t compiled = 0;
  };

  /// The options are for several devices.
  LocalDevice(std::vector<NamedDevice> devices, JobOptions options);
  ~LocalDevice();

  const std::vector<NamedDevice>& devices() const { return devices_; }
  bool is_on_host() const { return queue_ == nullptr; }
  bool fuses_updates() const { return devices_.size() == 1 && devices_[0].device->machine().fuses_updates; }
  const Totals& totals() const { return totals_; }
  /// Those since the last call, such as of a device that was dropped.
  std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

  /// Blocks are on the device unless it says otherwise.
  Block allocate(DType type, Box box);
  Block allocate_on_host(DType type, Box box);
  /// Frees the memory that is kept for later blocks.
  void trim();

  void copy(const Block& to, const Block& from, const Box& part);
  Block clone(const Block& block, const Box& part);
  /// These three share the block's memory where they can.
  Block crop(const Block& block, const Box& part);
  Block to_host(const Block& block, const Box& part);
  Block to_device(const Block& on_host);

  /// The variables are as in ResidentArguments.
  void run(LocalProgram& program, std::span<const ir::Bits> variables, std::span<const Block> inputs,
           std::span<const Block> outputs);

  /// As `run`. The program, and blocks that the device has not allocated, must last until `finish`.
  void enqueue(LocalProgram& program, std::span<const ir::Bits> variables, std::span<const Block> inputs,
               std::span<const Block> outputs);
  void finish();
  /// Gets on with the work that was put off, if there is any.
  void work_while(const std::function<bool()>& is_waiting);
  /// After a failure: forgets that work.
  void abandon() noexcept;

 private:
  struct Pools;

  void compile(LocalProgram& program);
  void settle(const Block& block, const Box& part);
  void run_in_chunks(LocalProgram& program, std::span<const ir::Bits> variables, std::span<const Block> inputs,
                     std::span<const Block> outputs);
  LocalProgram& copier_for(DType type, std::size_t rank);

  std::vector<NamedDevice> devices_;
  JobOptions options_;
  std::shared_ptr<Backlog> backlog_;  // Only for one device that puts work off.
  std::map<std::pair<DType, std::size_t>, LocalProgram> copiers_;
  std::unique_ptr<Queue> queue_;  // Only for a device with memory of its own.
  std::shared_ptr<Pools> pools_;
  Totals totals_;
  std::vector<std::string> warnings_;
};

/// For the runtime's own programs: an input whose extents, but for short ones that are given, may be anything.
ir::ArrayId declare_block(ir::Program& program, DType type, std::span<const std::optional<std::int64_t>> extents,
                          bool is_donated = false);
/// Adds an output, and gives it.
ir::ArrayId add_output(ir::Program& program, ir::ArrayId array);

}  // namespace weft::runtime
