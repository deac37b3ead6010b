// Running a program from Python: without the GIL, and so that Ctrl-C ends the wait.
#pragma once

#include <functional>
#include <mutex>

#include "buffers.hpp"
#include "runtime/executor.hpp"
#include "steps.hpp"
#include "weft/job.hpp"
#include "weft/run.hpp"
#include "weft/server.hpp"

namespace weft::python {

struct Target {
  std::string devices;  // Parted by commas.
  std::string server;
};

/// Its functions are called with the GIL.
class Runner : public std::enable_shared_from_this<Runner> {
 public:
  Runner(Program program, Target target);
  ~Runner();

  /// The views are those behind the arguments. They are kept for ever if the run must be left behind.
  /// `printer` is called with each line that a local run prints.
  Results run(std::vector<Argument>& arguments, std::vector<View>& views, py::handle printer);
  /// Runs twice, and gives the table of the second run.
  std::string profile(std::vector<Argument>& arguments, std::vector<View>& views);
  std::string explain(const std::string& form, const std::vector<Argument>& arguments) const;
  const Program& program() const { return program_; }
  /// How far the run in progress is. Runs count their steps only after the first call.
  const Steps& steps() {
    counts_steps_ = true;
    return steps_;
  }

 private:
  struct Outlook {
    double cost = 0;
    bool in_chunks = true;
  };

  void prepare();
  Outlook outlook_for(const std::vector<Argument>& arguments);
  Results run_until(const std::vector<Argument>& arguments, bool in_chunks, const std::stop_token& stop,
                    const runtime::Observers& observers);

  // What belongs to one process: threads, locks and connections.
  struct Prepared {
    int forks = 0;
    std::vector<Device> devices;
    std::optional<Executable> whole;
    std::optional<Executable> sharded;
    std::optional<RemoteExecutable> remote;
    std::once_flag has_job;
    std::optional<Job> job;
  };

  Program program_;
  Target target_;
  bool has_loops_;  // Whose time cannot be foreseen.
  std::unique_ptr<Prepared> prepared_;

  bool counts_steps_ = false;
  Steps steps_;

  std::size_t last_sizes_ = 0;
  Outlook last_outlook_;
};

}  // namespace weft::python
