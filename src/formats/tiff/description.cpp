#include "formats/tiff/description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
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

std::int64_t count_in(std::string_view digits, std::int64_t otherwise = 1) {
  std::int64_t count = otherwise;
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

Extents tifffile_shape(const nlohmann::json& fields) {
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

bool is_imagej(std::string_view text) { return text.starts_with("ImageJ="); }
bool is_ome(std::string_view text) { return !is_imagej(text) && text.find("<OME") != text.npos; }

// The names of the axes that count the pages, such as "CZT", with the fastest first.
std::string_view ome_order(std::string_view text) {
  return field_after(field_after(text, "<Pixels", '>'), "DimensionOrder=\"XY", '"');
}

// SizeC counts the samples within a page too.
Extents ome_axes(std::string_view text, std::int64_t samples) {
  const std::string_view pixels = field_after(text, "<Pixels", '>');
  Extents axes;
  for (const char axis : std::views::reverse(ome_order(text))) {
    const std::int64_t size = count_in(field_after(pixels, std::string(" Size") + axis + "=\"", '"'));
    axes.push_back(axis == 'C' ? std::max<std::int64_t>(size / samples, 1) : size);
  }
  return axes;
}

// The place in the shape of the first page that a TiffData element names, if that is within the shape.
std::optional<std::int64_t> first_place(std::string_view element, std::string_view order, const Extents& axes) {
  std::int64_t place = 0;
  for (std::size_t k = 0; const char axis : std::views::reverse(order)) {
    const std::int64_t first = count_in(field_after(element, std::string("First") + axis + "=\"", '"'), 0);
    if (first < 0 || first >= axes[k]) return std::nullopt;
    place = place * axes[k++] + first;
  }
  return place;
}

}  // namespace

std::optional<StatedShape> shape_in_description(const std::string& text, const Extents& page, std::int64_t samples) {
  const nlohmann::json fields = nlohmann::json::parse(text, nullptr, false);
  Extents extents = is_imagej(text) ? imagej_axes(text)
                    : is_ome(text)  ? ome_axes(text, samples)
                                    : tifffile_shape(fields);
  if (is_imagej(text) || is_ome(text)) {
    std::erase(extents, 1);
    extents.insert(extents.end(), page.begin(), page.end());
  }
  // A program that crops or turns an image may leave its old description, so the last axes must be the page's.
  const auto is_long = [](std::int64_t extent) { return extent != 1; };
  auto stated = extents | std::views::reverse | std::views::filter(is_long);
  auto own = page | std::views::reverse | std::views::filter(is_long);
  const std::optional<std::int64_t> elements = elements_in(extents);
  if (extents.empty() || !elements || std::ranges::mismatch(own, stated).in1 != own.end()) return std::nullopt;
  return StatedShape{extents, *elements / elements_in(page).value_or(1), !is_ome(text),
                     fields.contains("truncated") && fields["truncated"] == true};
}

std::optional<std::vector<std::size_t>> order_of_pages(const std::string& text, std::size_t pages,
                                                       std::int64_t samples) {
  std::vector<std::size_t> order(pages);
  std::iota(order.begin(), order.end(), 0);
  constexpr std::string_view tag = "<TiffData";
  const std::string_view image = std::string_view(text).substr(0, text.find("</Pixels>"));
  if (!is_ome(text) || image.find(tag) == image.npos) return order;

  const std::string_view names = ome_order(text);
  const Extents axes = ome_axes(text, samples);
  // By the number of the directory, which counts thumbnails too.
  std::map<std::uint64_t, std::size_t> places;
  std::vector<bool> is_filled(pages);
  for (std::size_t at = image.find(tag); at != image.npos; at = image.find(tag, at + 1)) {
    const std::string_view element = field_after(image.substr(at), tag, '>');
    const std::string_view directory = field_after(element, "IFD=\"", '"');
    const std::optional<std::int64_t> first = first_place(element, names, axes);
    if (!first) return std::nullopt;
    const std::int64_t rest = std::ssize(order) - *first;
    const std::int64_t count = count_in(field_after(element, "PlaneCount=\"", '"'), directory.empty() ? rest : 1);
    for (std::int64_t k = 0; k < std::min(count, rest); ++k) {
      if (is_filled[*first + k]) return std::nullopt;
      is_filled[*first + k] = true;
      places.emplace(static_cast<std::uint64_t>(count_in(directory, 0)) + k, *first + k);
    }
  }
  if (places.size() != pages) return std::nullopt;
  for (std::size_t page = 0; const auto& [directory, place] : places) order[place] = page++;
  return order;
}

std::string describe_shape(const Extents& extents) {
  return fmt::format(R"({{"shape": [{}]}})", fmt::join(extents, ", "));
}

}  // namespace weft::formats
