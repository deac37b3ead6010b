// A run on inputs that are pushed. Each waits in a temporary file, and a thread runs the program's head whenever more
// has come, and the rest when they end.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/temporary_file.hpp"
#include "chunks/director.hpp"

namespace weft::chunks {

class Flow {
 public:
  Flow(std::shared_ptr<Team> team, std::vector<Argument> arguments, const std::map<std::string, Extents>& pushed,
       Streams streams);

  void push(const std::string& port, const Buffer& elements);
  JobResults finish();

 private:
  struct Spool {
    ir::ArrayId array;
    DType type;
    Extents row;
    std::uint64_t row_bytes;
    TemporaryFile file{};
    std::uint64_t size = 0;
    std::uint64_t seen = 0;  // Its size when the head was last run.
    std::uint64_t discarded = 0;
  };

  void follow(const std::stop_token& stop);
  void offer(bool has_ended);
  void throw_any_error() const;

  std::shared_ptr<Team> team_;
  std::vector<Argument> arguments_;
  Streams streams_;
  Ledger ledger_;

  std::mutex mutex_;  // For the spools' sizes, and what follows them.
  std::condition_variable_any changed_;
  std::map<std::string, Spool> spools_;
  bool has_ended_ = false;
  std::exception_ptr error_;

  std::jthread follower_;
};

}  // namespace weft::chunks
