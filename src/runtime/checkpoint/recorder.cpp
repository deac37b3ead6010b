#include "runtime/checkpoint/recorder.hpp"

#include <fcntl.h>

#include <cerrno>
#include <set>

#include "base/atomic_file.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/memory.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"
#include "ir/guard.hpp"
#include "ir/serialise.hpp"

namespace weft::runtime {
namespace {

namespace fs = std::filesystem;
using ir::ArrayId;

// A loop's state is saved at most this often, and saving takes at most about a tenth of the time.
constexpr std::chrono::milliseconds least_interval{1000};
constexpr int rest_factor = 10;
// In a loop, a launch that costs less (about `least_interval` of work) is not recorded.
constexpr double least_recorded_cost = 1e10;
// A larger array has a file of its own, in which each rank can write its shard.
constexpr std::size_t max_packed_bytes = 1 << 20;

struct ArrayFile {
  std::string name;
  DType type;
  Extents extents;
  std::uint64_t checksum;

  static auto fields(auto& self) { return std::tie(self.name, self.type, self.extents, self.checksum); }
};

using SavedArray = std::variant<Buffer, ArrayFile>;

template <class Array>
struct SavedLoop {
  std::int64_t iterations_left;
  std::vector<Array> arrays;
  std::vector<std::string> warnings;

  static auto fields(auto& self) { return std::tie(self.iterations_left, self.arrays, self.warnings); }
};

std::string state_name(int loop) { return fmt::format("state-{}", loop); }

std::optional<SavedLoop<SavedArray>> recall_loop(const Checkpoint& checkpoint, int loop) {
  if (const std::optional<Packet> kept = checkpoint.recall(state_name(loop)))
    return unpack<SavedLoop<SavedArray>>(*kept);
  const std::optional<Packet> of_version_1 = checkpoint.recall(fmt::format("loop-{}", loop));
  if (!of_version_1) return std::nullopt;
  const auto saved = unpack<SavedLoop<Buffer>>(*of_version_1);
  return {{saved.iterations_left, {saved.arrays.begin(), saved.arrays.end()}, saved.warnings}};
}

// The carried arrays, and then those that the loop appends to.
std::vector<ArrayId> arrays_of(const compiler::Loop& loop) {
  std::vector<ArrayId> arrays = loop.carried;
  arrays.insert(arrays.end(), loop.joined.begin(), loop.joined.end());
  return arrays;
}

void restore_from(const fs::path& path, const ArrayFile& saved, LoopArrays& arrays, ArrayId array) {
  const auto refuse_as_damaged = [&] {
    refuse("{} is damaged; remove {}, and the run will make it again", path.string(),
           (path.parent_path() / path.stem()).string());
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || std::cmp_not_equal(fs::file_size(path), element_count(saved.type, saved.extents) * size_of(saved.type)))
    refuse_as_damaged();
  const auto read = [&](std::uint64_t offset, std::span<std::byte> to) {
    if (read_at(file.get(), offset, to) != std::ssize(to))
      fail("cannot read {}: {}", path.string(), describe_errno(errno));
  };
  arrays.read(array, {{saved.type, saved.extents, read}, FileLocation{fs::absolute(path).string()}});
  if (arrays.checksum(array) != saved.checksum) refuse_as_damaged();
}

ArrayFile save_to(const fs::path& path, LoopArrays& arrays, ArrayId array) {
  AtomicFile file(path);
  arrays.write(array, {[&](const Buffer& rows) { file.write(std::span(rows.data(), rows.byte_size())); },
                       [&](DType type, const Extents& extents) {
                         return FileLocation{file.leave_open(element_count(type, extents) * size_of(type)).string()};
                       }});
  file.commit();
  return {path.filename().string(), arrays.program()[array].type, arrays.extents_of(array), arrays.checksum(array)};
}

}  // namespace

StateRecorder::StateRecorder(Checkpoint& checkpoint) : checkpoint_(checkpoint), pace_(least_interval / 4) {}

std::int64_t StateRecorder::enter(LoopState& state) {
  ++loops_;
  restore(state);
  due_ = Clock::now() + least_interval;
  return pace_.start(state);
}

void StateRecorder::restore(LoopState& state) const {
  const std::optional<SavedLoop<SavedArray>> saved = recall_loop(checkpoint_, loops_);
  if (!saved) return;
  const std::vector<ArrayId> arrays = arrays_of(state.loop);
  const auto expect = [&](bool suits) {
    if (!suits) refuse("the checkpoint's loop {} is of another program", loops_);
  };
  expect(saved->arrays.size() == arrays.size() && saved->iterations_left >= 0 && saved->iterations_left <= state.count);
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    const auto* const file = std::get_if<ArrayFile>(&saved->arrays[k]);
    const auto* const packed = std::get_if<Buffer>(&saved->arrays[k]);
    expect((file != nullptr ? file->type : packed->dtype()) == state.arrays.program()[arrays[k]].type);
    if (file != nullptr) restore_from(checkpoint_.folder() / file->name, *file, state.arrays, arrays[k]);
    if (packed != nullptr) state.arrays.read(arrays[k], reader_of(*packed));
  }
  state.warnings = saved->warnings;
  state.done = state.count - saved->iterations_left;
}

std::int64_t StateRecorder::visit(const LoopState& state) {
  const std::int64_t next = pace_.next(state);
  const Clock::time_point start = Clock::now();
  if (!state.has_ended() && start < due_) return next;
  save(state);
  due_ = Clock::now() + std::max<Clock::duration>(least_interval, rest_factor * (Clock::now() - start));
  pace_.start(state);
  return next;
}

// The files of the state before stay until this one is whole.
void StateRecorder::save(const LoopState& state) const {
  SavedLoop<SavedArray> saved{state.has_ended() ? 0 : state.count - state.done, {}, state.warnings};
  std::set<fs::path> files;
  for (const ArrayId array : arrays_of(state.loop)) {
    const DType type = state.arrays.program()[array].type;
    if (element_count(type, state.arrays.extents_of(array)) * size_of(type) <= max_packed_bytes) {
      saved.arrays.emplace_back(state.arrays.contents_of(array));
      continue;
    }
    const fs::path path =
        checkpoint_.folder() / fmt::format("{}.{}-{}", state_name(loops_), state.done, saved.arrays.size());
    saved.arrays.emplace_back(save_to(path, state.arrays, array));
    files.insert(path);
  }
  checkpoint_.keep(state_name(loops_), pack(saved));
  checkpoint_.passing().clear();
  fs::remove(checkpoint_.folder() / fmt::format("loop-{}", loops_));
  for (const fs::path& path : fs::directory_iterator(checkpoint_.folder())) {
    if (path.stem() == state_name(loops_) && path.has_extension() && !files.contains(path)) fs::remove(path);
  }
}

RangeRecorder::RangeRecorder(Checkpoint& checkpoint, const DeviceSet& device_set) : checkpoint_(checkpoint) {
  for (std::size_t kernel = 0; kernel < device_set.prepared().plan.kernels.size(); ++kernel)
    plan_key_ = fingerprint(plan_key_ + ir::serialise(device_set.phase(kernel).program));
}

std::int64_t RangeRecorder::visit(const LoopState& state) {
  loop_ = state.has_ended() ? nullptr : &state;
  launches_.clear();
  return ir::endless;
}

std::optional<JournalSection> RangeRecorder::section_for(std::size_t kernel, double cost, const ir::Frame& frame) {
  if (loop_ == nullptr) return JournalSection{&checkpoint_.lasting(), fmt::format("{} {}", plan_key_, kernel)};
  const ir::Bits iteration = frame.variables[slot(loop_->loop.index)];
  if (std::exchange(iteration_, iteration) != iteration) launches_.clear();
  const int launch = launches_[kernel]++;
  if (cost < least_recorded_cost) return std::nullopt;
  return JournalSection{&checkpoint_.passing(), fmt::format("{} {} {} {}", plan_key_, kernel, iteration, launch)};
}

}  // namespace weft::runtime
