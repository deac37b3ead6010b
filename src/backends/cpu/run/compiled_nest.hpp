// A loop nest with its machine code.
#pragma once

#include "backends/cpu/codegen/nest.hpp"
#include "runtime/device.hpp"

namespace weft::cpu {

struct CompiledNest {
  /// As `runtime::Code::run_nest`, on the calling thread.
  bool run(const ir::Frame& frame, std::int64_t begin, std::int64_t end, const std::stop_token& stop,
           const runtime::CheckReporter& report) const;

  const compiler::LoopNest& nest;
  NestSignature signature{};
  StageFunction function = nullptr;
};

}  // namespace weft::cpu
