// Running a program in chunks: on data larger than memory, on data that is still arriving, and on several devices.
// docs/chunks.md tells how a program is cut. On one model of device, the bits are those of `Executable::run`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "weft/arguments.hpp"
#include "weft/balance.hpp"
#include "weft/device.hpp"
#include "weft/program.hpp"

namespace weft {

namespace runtime {
class DeviceSet;
class PushedRun;
}  // namespace runtime

/// An input that is read as it is needed, in any order, and perhaps more than once.
struct Source {
  DType type;
  Extents extents;
  /// Fills `to` from that offset into the row-major bytes, or throws. Threads may call it at once.
  std::function<void(std::uint64_t offset, std::span<std::byte> to)> read;
};

/// Takes an output in one or more pieces along its first axis, in order. A piece lives only during the call.
using Sink = std::function<void(const Buffer& rows)>;

/// The ports that are not held in memory, by name.
struct Streams {
  std::map<std::string, Source> sources{};
  std::map<std::string, Sink> sinks{};
};

/// Something that has been done to a range.
struct Event {
  enum class Kind : std::uint8_t { read, computed, written, failed };

  Kind kind;
  std::size_t worker;  // Its place among the job's devices.
  std::size_t phase;
  std::int64_t begin;
  std::int64_t end;
  std::int64_t total;  // The items of the phase, as far as they are known.
  std::chrono::steady_clock::time_point started;
  std::chrono::steady_clock::time_point ended;
};

struct JobOptions {
  /// With none, the default one.
  std::vector<Device> devices{};
  /// The most bytes of arrays, apart from those that the caller gives. 0: most of what the machine has free.
  std::size_t memory = 0;
  Policy policy = balance::by_throughput();
  /// When a stop is requested, a run throws Cancelled as soon as the ranges in hand are done.
  std::stop_token stop{};
  /// Called from the job's threads, one at a time for each run.
  std::function<void(const Event&)> observer{};
};

/// An output that went to a sink is an empty buffer here. The warnings tell of any device that was dropped.
struct JobResults : Results {
  struct Share {
    std::string device;
    std::int64_t items;
  };
  /// For each device, its part of the phase that had the most work.
  std::vector<Share> shares;
};

/// A program compiled in chunks for some devices. It is a handle, and several threads may run it at once.
class Job {
 public:
  explicit Job(const Program& program, JobOptions options = {});

  /// The arguments are as for `Executable::run`. What a source, a sink or the observer throws ends the run, and is
  /// thrown from here. A device that fails is dropped for good, and its range goes to another, if there is one.
  JobResults run(const std::vector<Argument>& arguments, const Streams& streams = {}) const;

  /// Compiles for one more device, which then takes part in all runs, those under way included.
  void join(const Device& device) const;

  /// As for an Executable.
  std::size_t kernels() const;
  std::size_t compiled() const;

 private:
  friend api::Handles;
  friend class Stream;
  explicit Job(std::shared_ptr<runtime::DeviceSet> device_set) : device_set_(std::move(device_set)) {}
  std::shared_ptr<runtime::DeviceSet> device_set_;
};

/// One run of a job, on inputs whose length is not known until they end. Results reach the sinks while input still
/// arrives, if the program allows it; otherwise the input waits in a temporary file.
class Stream {
 public:
  /// `pushed` has, for each input that is to be pushed, the extents of its axes after the first.
  Stream(const Job& job, std::vector<Argument> arguments, const std::map<std::string, Extents>& pushed,
         Streams streams);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  /// Cancels a run that has not finished.
  ~Stream();

  /// Adds elements, in any shape, to the end of an input. It waits while the run is far behind, and throws what has
  /// ended the run. Each port may have a thread of its own.
  void push(const std::string& port, const Buffer& elements);
  /// Ends all inputs, and waits for the rest of the results.
  JobResults finish();

 private:
  std::unique_ptr<runtime::PushedRun> run_;
};

}  // namespace weft
