// A program as C source that builds without Weft.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/program.hpp"
#include "weft/source.hpp"

namespace weft::standalone {

std::vector<SourceFile> make_project(const ir::Program& program, std::string_view target, std::string_view name);

}  // namespace weft::standalone
