#include "formats/tiff/description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <ranges>

namespace weft::formats {
namespace {

// What follows the first `key`, up to `end`.
std::string_view field_after(std::string_view text, std::string_view key, char end) {
  const std::size_t at = text.find(key);
  if (at == text.npos) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find(end));
}

std::int64_t count_in(std::string_view digits) {
  std::int64_t count = 1;
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  return count;
}

// Nothing for a shape that is empty or too large to count.
std::optional<std::int64_t> elements_in(const Extents& extents) {
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 1 || __builtin_mul_overflow(count, extent, &count)) return std::nullopt;
  }
  return count;
}

Extents tifffile_shape(const std::string& text) {
  const nlohmann::json fields = nlohmann::json::parse(text, nullptr, false);
  if (!fields.is_object() || !fields.contains("shape")) return {};
  const nlohmann::json& shape = fields["shape"];
  const bool is_shape = shape.is_array() && std::ranges::all_of(shape, &nlohmann::json::is_number_integer);
  return is_shape ? shape.get<Extents>() : Extents{};
}

Extents imagej_axes(std::string_view text) {
  Extents axes;
  for (const char* key : {"\nframes=", "\nslices=", "\nchannels="})
    axes.push_back(count_in(field_after(text, key, '\n')));
  const std::int64_t images = count_in(field_after(text, "\nimages=", '\n'));
  return elements_in(axes) == images ? axes : Extents{images};
}

// The order is such as "XYCZT", with the fastest axis first. SizeC counts the samples within a page too.
Extents ome_axes(std::string_view text, bool has_samples) {
  const std::string_view pixels = field_after(text, "<Pixels", '>');
  Extents axes;
  for (const char axis : std::views::reverse(field_after(pixels, "DimensionOrder=\"XY", '"'))) {
    if (axis != 'C' || !has_samples)
      axes.push_back(count_in(field_after(pixels, std::string(" Size") + axis + "=\"", '"')));
  }
  return axes;
}

}  // namespace

std::optional<StatedShape> shape_in_description(const std::string& text, const Extents& page) {
  const bool is_imagej = text.starts_with("ImageJ=");
  const bool is_ome = !is_imagej && text.find("<OME") != text.npos;
  Extents extents = is_imagej ? imagej_axes(text) : is_ome ? ome_axes(text, page.size() > 2) : tifffile_shape(text);
  if (is_imagej || is_ome) {
    std::erase(extents, 1);
    extents.insert(extents.end(), page.begin(), page.end());
  }
  // A program that crops or turns an image may leave its old description, so the last axes must be the page's.
  const auto is_long = [](std::int64_t extent) { return extent != 1; };
  auto stated = extents | std::views::reverse | std::views::filter(is_long);
  auto own = page | std::views::reverse | std::views::filter(is_long);
  const std::optional<std::int64_t> elements = elements_in(extents);
  if (extents.empty() || !elements || std::ranges::mismatch(own, stated).in1 != own.end()) return std::nullopt;
  return StatedShape{extents, *elements / elements_in(page).value_or(1), !is_ome};
}

std::string describe_shape(const Extents& extents) {
  return fmt::format(R"({{"shape": [{}]}})", fmt::join(extents, ", "));
}

}  // namespace weft::formats
