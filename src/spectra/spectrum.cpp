#include "spectra/spectrum.hpp"

#include <algorithm>
#include <functional>

#include "base/dtype.hpp"
#include "base/errors.hpp"

namespace weft::spectra {

void SpectrumSink::add(const Spectrum& spectrum) {
  if (spectrum.mz.size() != spectrum.intensity.size())
    refuse("spectrum {} has {} intensities and {} values of m/z, so it cannot be written as a mass spectrum",
           spectrum.index, spectrum.intensity.size(), spectrum.mz.size());
  write(spectrum);
}

bool is_in_order(const Buffer& values) {
  const auto holds = [](auto all) {
    return std::ranges::adjacent_find(all, std::not_fn(std::less_equal())) == all.end() ||
           std::ranges::adjacent_find(all, std::not_fn(std::greater_equal())) == all.end();
  };
  return values.dtype() == DType::float32 ? holds(values.values<float>()) : holds(values.values<double>());
}

Buffer converted(const Buffer& elements, DType type) {
  if (elements.dtype() == type) return elements;
  const Buffer result(type, elements.extents());
  const std::int64_t from_parts = is_complex(elements.dtype()) ? 2 : 1;
  const std::int64_t parts = is_complex(type) ? 2 : 1;
  with_type(part_of(elements.dtype()), [&]<class From>(From /*zero*/) {
    const auto* const values = reinterpret_cast<const From*>(elements.data());
    const auto fill = [&]<class To>(To* target) {
      for (std::int64_t k = 0; k < result.size(); ++k) {
        target[parts * k] = static_cast<To>(values[from_parts * k]);
        if (parts == 2) target[2 * k + 1] = from_parts == 2 ? static_cast<To>(values[2 * k + 1]) : 0;
      }
    };
    part_of(type) == DType::float32 ? fill(reinterpret_cast<float*>(result.mutable_data()))
                                    : fill(reinterpret_cast<double*>(result.mutable_data()));
  });
  return result;
}

Buffer column_of(const Buffer& table, std::size_t which) {
  Buffer column(DType::float64, {table.extents()[0]});
  for (std::size_t at = which; double& value : column.mutable_values<double>()) {
    value = table.values<double>()[at];
    at += table.extents()[1];
  }
  return column;
}

}  // namespace weft::spectra
