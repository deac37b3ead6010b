// What makes two runs the same, for a checkpoint.
#pragma once

#include <filesystem>

#include "frontends/catalog/entry.hpp"
#include "services/driver/request.hpp"

namespace weft::driver {

/// A fingerprint of the program, its settings and the bytes of its inputs. Throws InputError for a pipe.
std::string identity_of(const catalog::Entry& entry, const Request& request);

std::string fingerprint_of_file(const std::filesystem::path& path);

}  // namespace weft::driver
