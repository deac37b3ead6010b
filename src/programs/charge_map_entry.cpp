#include <cmath>
#include <numbers>

#include "programs/entries.hpp"

namespace weft::programs {
namespace {

constexpr double max_grid_extent = 1 << 30;
constexpr double grid_margin = 5;                 // In angstroms.
constexpr double kt_per_e_factor = 560.46;        // One e/Å in kT/e, at 298.15 K.
constexpr double ions_per_molar = 6.02214076e-4;  // Of each sign, in a cubic angstrom.

// Debye and Hückel's, for a salt of two ions with single charges. The factor over the dielectric is Bjerrum's length.
double inverse_debye_length(double salt, double dielectric) {
  return std::sqrt(8 * std::numbers::pi * (kt_per_e_factor / dielectric) * ions_per_molar * salt);
}

Outputs build_charge_map(Inputs inputs, const Context& context) {
  const Settings& settings = context.settings;
  const Array& atoms = inputs[0];
  const Array spacing = context.real("spacing");

  Array places = cast(slice(atoms, 1, 0, 3), DType::float64);
  places = require(places, Array(atoms.extent(0)) > 0 && all(isfinite(places)),
                   "the atoms have no box, since there are none or one is not at a finite place; set origin and shape");
  std::vector<Array> corner;
  Shape shape;
  for (const int axis : {0, 1, 2}) {
    const std::string letter(1, "xyz"[axis]);
    corner.push_back(settings.has("origin") ? context.parameter("origin " + letter, settings.numbers("origin")[axis])
                                            : min(take(places, axis, 1)) - grid_margin);
    if (settings.has("shape")) {
      const auto extent = static_cast<std::int64_t>(settings.numbers("shape")[axis]);
      shape.push_back(extent <= max_fixed_extent ? Extent(extent) : Extent(context.parameter("n" + letter, extent)));
    } else {
      const Array steps = ceil((max(take(places, axis, 1)) + grid_margin - corner.back()) / spacing);
      shape.emplace_back(cast(maximum(steps, 0) + 1, DType::int64));
    }
  }
  const Array origin = stack(corner);
  const double salt = settings.number("salt");
  const double dielectric = settings.number("dielectric");
  const std::optional<Array> kappa =
      salt > 0 ? std::optional(context.parameter("kappa", inverse_debye_length(salt, dielectric))) : std::nullopt;
  const Array potential = library::charge_map(atoms, origin, shape, spacing, kappa);
  const Array scale = context.parameter("scale", (settings.word("units") == "kT/e" ? kt_per_e_factor : 1) / dielectric);
  const Grid grid{concatenate({origin, expand_dims(spacing, 0)}), shape,
                  "electrostatic potential in " + settings.word("units"),
                  fmt::format("uniform dielectric {}; salt {} mol/L; 298.15 K", dielectric, salt)};
  return {{potential * cast(scale, potential.dtype()), {.grid = grid}}};
}

}  // namespace

Entry charge_map_entry() {
  return {
      "charge-map",
      "Coulomb potential of a molecule on a grid",
      {{"atoms", "[N, 4]: x, y, z and charge", {{"N", 4}}}},
      {{"potential", "[nx, ny, nz]"}},
      {{"spacing", positive, "0.5", "the distance between grid points, in angstroms"},
       {"origin", Numbers{.count = 3}, "", "the first grid point; by default 5 angstroms below the atoms' box"},
       {"shape", Numbers{.count = 3, .whole = true, .least = 1, .most = max_grid_extent}, "",
        "the points on each axis; by default enough to pass the box by 5 angstroms"},
       {"dielectric", positive, "1", "the relative permittivity; that of water is 78.54"},
       {"salt", Numbers{.least = 0}, "0", "the ionic strength in mol/L, which screens the charges; set dielectric too"},
       {"units", Choice{{"e/A", "kT/e"}}, "e/A", "kT/e is at 298.15 K"}},
      build_charge_map};
}

}  // namespace weft::programs
