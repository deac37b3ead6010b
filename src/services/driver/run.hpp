// The subcommands that compile a program.
#pragma once

#include <filesystem>
#include <string>

#include "services/driver/invocation.hpp"
#include "weft/fpga.hpp"

namespace weft::driver {

/// No output is replaced until all have been written.
void run(const Request& request, std::optional<RemoteTarget> target = {});

/// Whether `source_of` can produce this form of `explain`, without opening a device.
bool needs_no_device(const std::string& form);
std::string source_of(const Program& program, const std::string& form);

/// Without files, these assume ordinary float32 inputs.
std::string explain(const Request& request, const std::string& form);
std::string check(const Request& request);
void export_program(const Request& request, const std::string& target, const FpgaOptions& options,
                    const std::filesystem::path& folder);

/// Makes the folders if need be.
void write_sources(const std::vector<SourceFile>& sources, const std::filesystem::path& folder);

}  // namespace weft::driver
