// The host's part of a run: it sets the parameters, and serves the sequencer's requests.
#pragma once

#include "backends/fpga/design/design.hpp"
#include "backends/fpga/sim/boards.hpp"
#include "runtime/executor.hpp"

namespace weft::fpga {

/// As `AutonomousCode::run_plan`. It also adds the run's lines to the files that the settings name.
std::vector<std::string> run_on(Boards& boards, const Design& design, const Settings& settings,
                                runtime::ArrayStore& arrays, const runtime::Observers& observers);

}  // namespace weft::fpga
