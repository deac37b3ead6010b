// Devices that run a plan's steps by themselves, in place of the Executor, and that may be linked to others like them.
#pragma once

#include <string>
#include <vector>

#include "runtime/executor.hpp"

namespace weft::runtime {

/// Its inputs and outputs are in host memory, and no kernel of it is launched alone.
class AutonomousCode : public HostCode {
 public:
  /// The frame is bound. It gives each output its extents, its memory and its elements, and returns the warnings. After
  /// a stop it throws Cancelled. Threads may call it at once.
  virtual std::vector<std::string> run_plan(ArrayStore& arrays, const std::stop_token& stop,
                                            const Observers& observers) const = 0;

  void launch(std::size_t kernel, const ir::Frame& frame) const final;
};

/// What becomes of a check that has failed: it throws, prints, or adds to the warnings.
void report_check(const ir::Graph& graph, const compiler::Check& check, std::span<const ir::Bits> details,
                  const Printer& printer, std::vector<std::string>& warnings);

/// The names in a list with commas between. A run of "fpga-sim:0,fpga-sim:1" and so on is a ring, and so one name.
std::vector<std::string> split_devices(const std::string& list);
/// How many devices that name links.
int count_linked(const std::string& name);

}  // namespace weft::runtime

/// A module whose devices can be linked defines this too.
extern "C" void weft_open_linked_devices(const weft::runtime::Request& request, int count,
                                         std::unique_ptr<weft::runtime::Device>& device);
