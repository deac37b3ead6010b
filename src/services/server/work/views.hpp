// An array as a browser can draw it. docs/openapi.json has the options in an order, and the forms of the replies.
#pragma once

#include "formats/formats.hpp"
#include "services/client/json.hpp"

namespace weft::server {

using client::Json;

/// Complex numbers become their magnitudes.
std::vector<double> as_numbers(const Buffer& array);

/// The plot's last line, with the one before it and the marks, thinned to `size` buckets.
Json line_view(const formats::Plot& plot, const Json& order, std::int64_t size);

enum class Subject : std::uint8_t { numbers, photograph, field };
/// An image, or a slice of a volume, at most `size` pixels on a side.
Json image_view(const Buffer& array, Subject subject, const Json& order, std::int64_t size);

/// The first rows. The columns have those names if there is one for each.
Json table_view(const Buffer& array, const std::vector<std::string>& names);

}  // namespace weft::server
