// A run on inputs that are pushed. Each waits in a spool, and a thread runs the streamable prefix whenever more has
// come, and the rest when they end.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/spool.hpp"
#include "runtime/chunked_run.hpp"

namespace weft::runtime {

class PushedRun {
 public:
  PushedRun(std::shared_ptr<DeviceSet> device_set, std::vector<Argument> arguments,
            const std::map<std::string, Extents>& pushed, Streams streams);

  void push(const std::string& port, const Buffer& elements);
  JobResults finish();

 private:
  struct PushedInput {
    ir::ArrayId array;
    DType type;
    Extents row;
    std::uint64_t row_bytes;
    std::unique_ptr<Spool> spool;
    std::uint64_t size = 0;
    std::uint64_t seen = 0;  // Its size when the streamable prefix was last run.
  };

  void follow(const std::stop_token& stop);
  void offer(bool has_ended);
  void throw_any_error() const;

  std::shared_ptr<DeviceSet> device_set_;
  std::vector<Argument> arguments_;
  Streams streams_;
  RunState state_;

  std::mutex mutex_;  // Guards the inputs' sizes, `has_ended_` and `error_`.
  std::condition_variable_any changed_;
  std::map<std::string, PushedInput> inputs_;
  bool has_ended_ = false;
  std::exception_ptr error_;

  std::jthread follower_;
};

}  // namespace weft::runtime
