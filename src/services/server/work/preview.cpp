#include <algorithm>
#include <cmath>
#include <set>

#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/timed.hpp"
#include "formats/base64.hpp"
#include "services/server/work/orders.hpp"

namespace weft::server {
namespace {

using Numbers = std::vector<double>;

constexpr std::int64_t max_size = 4096;
constexpr std::int64_t table_rows = 200;
constexpr std::int64_t table_columns = 32;
constexpr std::int64_t widest_point = 16;

// Converts the elements to doubles. Complex numbers become their magnitudes.
Numbers numbers_of(const Buffer& array) {
  return with_type(part_of(array.dtype()), [&]<class T>(T) {
    const auto* const parts = reinterpret_cast<const T*>(array.data());
    Numbers numbers(array.size());
    for (std::size_t k = 0; k < numbers.size(); ++k)
      numbers[k] =
          is_complex(array.dtype()) ? std::hypot(parts[2 * k], parts[2 * k + 1]) : static_cast<double>(parts[k]);
    return numbers;
  });
}

// A point just beyond each end is kept, so that the line reaches the edges.
Json as_line(const Numbers& y, const std::optional<Buffer>& axis, const Json& order, std::int64_t size) {
  const bool has_axis = axis && axis->size() == std::ssize(y);
  const Numbers given = has_axis ? numbers_of(*axis) : Numbers();
  const auto x = [&](std::int64_t k) { return has_axis ? given[k] : static_cast<double>(k); };
  const double from = order.value("from", -HUGE_VAL);
  const double to = order.value("to", HUGE_VAL);
  std::int64_t begin = std::ssize(y);
  std::int64_t end = 0;
  for (std::int64_t k = 0; k < std::ssize(y); ++k) {
    if (x(k) >= from || k + 1 == std::ssize(y)) begin = std::min(begin, std::max<std::int64_t>(k - 1, 0));
    if (x(k) <= to || k == 0) end = std::min(k + 2, std::ssize(y));
  }
  if (has_axis && !std::ranges::is_sorted(given)) std::tie(begin, end) = std::pair(0, std::ssize(y));
  Json line{{"view", "line"}, {"x", Json::array()}, {"y", Json::array()}, {"x_label", has_axis ? "" : "index"}};
  const std::int64_t buckets = std::min(end - begin, size);
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    std::int64_t least = begin + (end - begin) * bucket / buckets;
    std::int64_t most = least;
    for (std::int64_t k = least; k < begin + (end - begin) * (bucket + 1) / buckets; ++k) {
      if (y[k] < y[least] || std::isnan(y[least])) least = k;
      if (y[k] > y[most] || std::isnan(y[most])) most = k;
    }
    for (const std::int64_t k : std::set{least, most}) {
      line["x"].push_back(x(k));
      line["y"].push_back(y[k]);
    }
  }
  return line;
}

// A volume is shown by its middle slice. A heat map is downsampled to each block's value furthest from the mean.
Json as_image(const Numbers& all, Extents extents, DType type, std::int64_t size) {
  const std::int64_t channels = extents.size() == 3 && (extents[2] == 3 || extents[2] == 4) ? extents[2] : 1;
  if (channels > 1) extents.pop_back();
  if (extents.size() < 2 || all.empty()) refuse("an array of the shape {} is not an image", format_extents(extents));
  const auto [rows, columns] = std::pair(extents.end()[-2], extents.back());
  const std::int64_t count = rows * columns * channels;
  const std::span values = std::span(all).subspan(std::ssize(all) / count / 2 * count, count);
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  double mean = 0;
  for (const double value : values) {
    if (std::isfinite(value))
      std::tie(least, most, mean) = std::tuple(std::min(least, value), std::max(most, value), mean + value / count);
  }
  if (least > most) least = most = 0;
  if (channels > 1 && (type == DType::uint8 || type == DType::uint16))
    std::tie(least, most) = std::pair(0, type == DType::uint8 ? 255 : 65535);
  const std::int64_t step = (std::max(rows, columns) + size - 1) / size;
  const auto [height, width] = std::pair((rows + step - 1) / step, (columns + step - 1) / step);
  Numbers picked(height * width * channels, mean);
  for (std::int64_t k = 0; k < count; ++k) {
    double& pixel =
        picked[(k / channels / columns / step * width + k / channels % columns / step) * channels + k % channels];
    if (channels > 1 || std::abs(values[k] - mean) > std::abs(pixel - mean)) pixel = values[k];
  }
  std::vector<unsigned char> pixels;
  for (const double value : picked) {
    const double level = std::round(255 * (value - least) / (most - least));
    pixels.push_back(static_cast<unsigned char>(level > 0 ? std::min(level, 255.0) : 0));
  }
  return {{"view", "image"},
          {"width", width},
          {"height", height},
          {"channels", channels},
          {"pixels", formats::encode_base64(pixels)},
          {"least", least},
          {"most", most}};
}

Json as_table(const Numbers& values, const Extents& extents) {
  const std::int64_t columns = extents.size() > 1 ? extents.back() : 1;
  Json rows = Json::array();
  for (std::int64_t at = 0; at < std::ssize(values) && std::ssize(rows) < table_rows; at += columns)
    rows.push_back(Numbers(&values[at], &values[at] + std::min(columns, table_columns)));
  return {{"view", "table"}, {"rows", rows}};
}

Json view_of(const Buffer& array, std::span<const driver::Input> inputs, const Json& order) {
  const std::int64_t size = std::clamp<std::int64_t>(order.value("size", 800), 1, max_size);
  Extents extents = array.extents();
  std::erase(extents, 1);
  std::string view = order.value("view", "auto");
  if (view == "auto") {
    const bool is_list = array.rank() == 2 && array.extents()[1] > 1 && array.extents()[1] <= widest_point;
    view = is_list || array.size() <= catalog::max_fixed_extent ? "table" : extents.size() == 1 ? "line" : "image";
  }
  const Numbers values = numbers_of(array);
  if (view == "image") return as_image(values, extents, array.dtype(), size);
  if (view == "table") return as_table(values, array.extents());
  if (view != "line")
    refuse("{}", unknown_name("view", view, std::vector<std::string>{"auto", "image", "line", "table"}));
  const auto signal = std::ranges::find_if(inputs, [](const driver::Input& input) { return input.axis.has_value(); });
  const bool has_axis = signal != inputs.end() && !is_complex(array.dtype());
  Json line = as_line(values, has_axis ? signal->axis : std::nullopt, order, size);
  if (line.value("x_label", "").empty() && !signal->columns.empty()) line["x_label"] = signal->columns[0];
  return line;
}

}  // namespace

Json preview(ProgramCache& cache, const Json& order) {
  const std::string text = order.at("program");
  if (text.find('{') == std::string::npos) refuse("a preview needs a graph");
  const std::int64_t node = order.at("point").at(0);
  Part part = part_up_to(cache, Json::parse(text), node, order);
  catalog::Entry& entry = part.entry;
  const std::size_t port =
      find_port(entry.outputs, fmt::format("{}.{}", node, order.at("point").at(1).get<std::string>()), "output");
  entry.outputs = {entry.outputs[port]};
  entry.build = [port, whole = entry.build](std::span<const catalog::Labelled> inputs,
                                            const catalog::Context& context) {
    return std::vector<catalog::Labelled>{Array(whole(inputs, context).at(port))};
  };
  std::vector<driver::Input> inputs;
  for (const catalog::Port& each : entry.inputs) {
    const std::optional<std::string> path = path_for(order, each, inputs.size());
    if (!path) refuse("the input {} needs a file", each.name);
    inputs.push_back(cache.input(each, *path));
  }
  double seconds = 0;
  const Results results = timed(seconds, [&] { return run_entry(cache, entry, inputs, part.settings, order); });
  const Buffer& array = results.outputs[0].second;
  Json reply = view_of(array, inputs, order);
  reply.update({{"type", name_of(array.dtype())},
                {"shape", array.extents()},
                {"seconds", seconds},
                {"warnings", results.warnings}});
  return reply;
}

}  // namespace weft::server
