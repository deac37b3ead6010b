// What the planner knows of a device.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

namespace weft::compiler {

enum class Effort : std::uint8_t {
  none,  // Every array is stored, and its expression left as it is.
  full,
};

/// Who runs a sequential loop of small steps as a loop nest.
enum class Nests : std::uint8_t {
  nobody,
  device,  // Its arrays must then be in host memory.
  host,    // Once the loop has proved to be long. The device launches the steps until then.
};

/// A CPU, as the cost model sees it. The sizes are in bytes, and the defaults are common ones.
struct Processor {
  int vector_bits = 256;
  int vector_registers = 16;
  std::int64_t first_cache = 32 << 10;  // For the data of one core.
  std::int64_t first_cache_ways = 8;
  std::int64_t second_cache = 1 << 20;  // Of one core.
  std::int64_t last_cache = 32 << 20;

  bool operator==(const Processor&) const = default;
};

struct Machine {
  Effort effort = Effort::full;
  /// The local memory that must hold all of a tile's stages. With 0 they live in caches, and may take any size.
  std::int64_t local_bytes = 0;
  /// Whether a stored array that a stencil reads many times is first copied to local memory.
  bool copies_windows = false;
  /// Fusion does not grow a kernel beyond this many arrays, read and written.
  std::size_t max_arrays = std::numeric_limits<std::size_t>::max();
  Nests nests = Nests::nobody;
  /// Whether it has a kernel for a Contract of floats.
  bool multiplies_matrices = false;
  /// Whether it runs an Update that has stages, and so writes their values straight into the base.
  bool fuses_updates = false;
  /// If it is set, the plan gets a Schedule for it.
  std::optional<Processor> processor{};

  bool operator==(const Machine&) const = default;
  bool has_local_memory() const { return local_bytes > 0; }
};

}  // namespace weft::compiler
