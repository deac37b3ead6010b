// The private sides of the public classes.
#pragma once

#include "ir/program.hpp"
#include "weft/program.hpp"

namespace weft::api {

struct Handles {
  static const ir::Program& of(const Program& program) { return *program.program_; }
};

}  // namespace weft::api
