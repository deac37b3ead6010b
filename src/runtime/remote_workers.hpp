// Workers in other processes. They know nothing of the plan: they are sent programs, and arguments to run them on.
#pragma once

#include <memory>
#include <span>

#include "base/packet.hpp"
#include "ir/program.hpp"
#include "runtime/ranges/range.hpp"

namespace weft::runtime {

/// Where an array's row-major bytes begin, in a file that other hosts may see too.
struct FileLocation {
  std::string file;
  std::int64_t offset = 0;
  bool has_locks = false;  // Without them, only one host may write to it.

  static auto fields(auto& self) { return std::tie(self.file, self.offset, self.has_locks); }
};

struct Task {
  /// An input that is stretches of a file, one after the other.
  struct Read {
    std::string port;
    DType type;
    Extents extents;
    std::string file;
    std::vector<Range> stretches;

    static auto fields(auto& self) { return std::tie(self.port, self.type, self.extents, self.file, self.stretches); }
  };

  /// An output that is not sent back. Some of its bytes go to a file.
  struct Write {
    std::string port;
    Range bytes;
    FileLocation place;

    static auto fields(auto& self) { return std::tie(self.port, self.bytes, self.place); }
  };

  std::vector<Argument> arguments;
  std::vector<Read> reads{};
  std::vector<Write> writes{};

  static auto fields(auto& self) { return std::tie(self.arguments, self.reads, self.writes); }
};

struct TaskResult {
  Results results;
  double seconds = 0;  // Without any wait for the worker.

  static auto fields(auto& self) { return std::tie(self.results, self.seconds); }
};

class RemoteWorkers {
 public:
  /// Runs of one program that have some inputs in common.
  class Round {
   public:
    virtual ~Round() = default;
    /// Threads may call it at once. The results are in the memory of `outputs`, for those that it names.
    virtual TaskResult run(std::size_t worker, Task task, std::span<const Argument> outputs) = 0;
  };

  struct Loaded {
    std::size_t program;
    std::size_t kernels = 0;  // This and `compiled` are as in Executable.
    std::size_t compiled = 0;

    static auto fields(auto& self) { return std::tie(self.program, self.kernels, self.compiled); }
  };

  virtual ~RemoteWorkers() = default;

  /// Workers can join when a round opens, and are never removed.
  virtual std::vector<std::string> names() const = 0;
  virtual bool is_ready(std::size_t worker) const = 0;

  /// Without `is_shared`, only the first worker compiles the program now, and the others when they first run it.
  virtual Loaded load(const ir::Program& program, bool is_shared) = 0;
  /// For one thread at a time. The common arguments must outlive the round.
  virtual std::unique_ptr<Round> open(std::size_t program, std::vector<Argument> common) = 0;
};

/// Does the task's file reads, and adds the arrays to its arguments.
void read_inputs(Task& task);
/// Does the writes, and leaves their outputs empty.
void write_outputs(std::span<const Task::Write> writes, Results& results);
/// Copies the results for which memory is given.
void move_into(std::span<const Argument> outputs, Results& results);

}  // namespace weft::runtime
