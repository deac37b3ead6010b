// A plan's steps as C: what runtime/executor.cpp and gpu/codegen/queue.cpp do as they run.
#pragma once

#include "backends/gpu/codegen/module.hpp"
#include "backends/gpu/export/interface.hpp"

namespace weft::standalone {

/// The function `compute`. A kernel's arguments are written as values or, for a driver, as addresses.
std::string write_host(const compiler::Plan& plan, gpu::Module& module, const Interface& interface, bool by_address);

}  // namespace weft::standalone
