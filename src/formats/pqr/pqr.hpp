// PQR: the atoms of a PDB file, with a charge and a radius each.
#pragma once

#include <filesystem>

#include "weft/buffer.hpp"

namespace weft::formats {

/// Gives float32 [N, 4]: x, y, z and charge for each ATOM and HETATM record.
Buffer read_pqr(const std::filesystem::path& path);

}  // namespace weft::formats
