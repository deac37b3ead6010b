// The subcommands that only print information: `list`, `help` and `devices`.
#pragma once

#include <string>

namespace weft::command {

std::string list_programs();
std::string describe_program(const std::string& name);
std::string list_devices(bool as_json);

}  // namespace weft::command
