#include "formats/dx/dx.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "formats/input_file.hpp"

namespace weft::formats {
namespace {

// The viewers match these lines literally, so the wording is that of APBS, whose maps they all read. It says
// "double" for either precision.
constexpr std::string_view dx_header = R"(# Written by Weft
# {contents}
object 1 class gridpositions counts {counts}
origin {origin}
delta {spacing} 0 0
delta 0 {spacing} 0
delta 0 0 {spacing}
object 2 class gridconnections counts {counts}
object 3 class array type double rank 0 items {items} data follows
)";

constexpr std::string_view trailer = R"(attribute "dep" string "positions"
object "regular positions regular connections" class field
component "positions" value 1
component "connections" value 2
component "data" value 3
)";

constexpr std::size_t values_per_line = 3;
constexpr std::size_t max_value_width = 32;

// Each value has the fewest digits that read back as the same T. The last axis runs fastest, as in memory.
template <class T>
void write_values(AtomicFile& file, std::span<const T> values) {
  std::array<char, max_value_width> text{};
  for (std::size_t k = 0; k < values.size(); ++k) {
    char* end = std::to_chars(text.data(), &text.back(), values[k]).ptr;
    *end++ = (k + 1) % values_per_line == 0 || k + 1 == values.size() ? '\n' : ' ';
    file.write(std::string_view(text.data(), end));
  }
}

}  // namespace

void check_dx(const std::filesystem::path& path, DType type, int rank) {
  if (!is_float(type) || rank != 3) {
    refuse_file(path, "an OpenDX map holds floats on 3 axes, not {} on {}; write .npy instead", name_of(type), rank);
  }
}

void write_dx(AtomicFile& file, const Buffer& array, const Annotations& annotations) {
  if (array.size() == 0) {
    refuse_file(file.path(), "an OpenDX map cannot have the empty shape {}; write .npy instead",
                format_extents(array.extents()));
  }
  const Grid grid = annotations.grid.value_or(Grid{});
  const std::string contents =
      fmt::format("{}; {}{}", annotations.quantity.empty() ? "values in unknown units" : annotations.quantity,
                  annotations.grid ? "lengths in angstroms" : "positions are indices",
                  annotations.conditions.empty() ? "" : "\n# " + annotations.conditions);
  file.write(fmt::format(dx_header, fmt::arg("contents", contents),
                         fmt::arg("counts", fmt::to_string(fmt::join(array.extents(), " "))),
                         fmt::arg("origin", fmt::to_string(fmt::join(grid.origin, " "))),
                         fmt::arg("spacing", grid.spacing), fmt::arg("items", array.size())));
  if (array.dtype() == DType::float32) {
    write_values(file, array.values<float>());
  } else {
    write_values(file, array.values<double>());
  }
  file.write(trailer);
}

}  // namespace weft::formats
