// A kernel as a run in chunks takes it: cut along its work axis, or else whole.
#pragma once

#include "runtime/ranges/part_program.hpp"

namespace weft::runtime {

struct Phase : PartProgram {
  Split split;
};

inline Phase make_phase(const ir::Program& program, const compiler::Kernel& kernel) {
  const Split split = find_split(program, kernel);
  return {make_part_program(program, kernel, {split.join != Join::none ? std::vector<Cut>{split} : std::vector<Cut>()}),
          split};
}

}  // namespace weft::runtime
