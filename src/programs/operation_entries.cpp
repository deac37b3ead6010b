// The basic operations, from which a graph is made with no OpenCL C. Each takes any type and shape.
#include <algorithm>

#include "programs/catalog.hpp"
#include "programs/entries.hpp"

namespace weft::programs {
namespace {

using Unary = std::function<Array(const Array&, const Context&)>;

Port values_port(const char* name) {
  return {.name = name, .help = "any array, a signal, or each spectrum", .use = Use::values};
}

// float32 holds every integer of up to 16 bits.
Array as_floats(const Array& x) {
  return is_float(part_of(x.dtype())) ? x : cast(x, size_of(x.dtype()) > 2 ? DType::float64 : DType::float32);
}

Array setting_like(const Array& x, const std::string& name, const Context& context) {
  return cast(context.real(name), part_of(x.dtype()));
}

Entry arithmetic(std::string name, std::string summary, const std::function<Array(const Array&, const Array&)>& apply) {
  return {
      std::move(name),
      std::move(summary),
      {values_port("a"), values_port("b")},
      {{"y", "of their shape, in floats"}},
      {},
      [apply](Inputs inputs, const Context&) {
        return Outputs{{apply(as_floats(inputs[0]), beside(inputs[0].shape(), as_floats(inputs[1]))), derived(inputs)}};
      }};
}

// Its result has a value at each point of the input.
Entry pointwise(std::string name, std::string summary, std::vector<Parameter> parameters, const Unary& apply) {
  return {
      std::move(name),
      std::move(summary),
      {values_port("x")},
      {{"y", "of the same shape"}},
      std::move(parameters),
      [apply](Inputs inputs, const Context& context) { return Outputs{{apply(inputs[0], context), derived(inputs)}}; }};
}

Parameter axis_parameter(std::string usual, std::string help) {
  return {"axis", Numbers{.whole = true, .least = -8, .most = 7}, std::move(usual), std::move(help)};
}
int axis_in(const Context& context) { return static_cast<int>(context.settings.number("axis")); }

Entry reduction(std::string name, std::string summary, const std::function<Array(const Array&, int)>& apply) {
  return {std::move(name),
          std::move(summary),
          {values_port("x")},
          {{"y", "one number, or the shape without that axis"}},
          {axis_parameter("", "the axis to reduce, from 0; by default all")},
          [apply](Inputs inputs, const Context& context) {
            return Outputs{context.settings.has("axis") ? apply(inputs[0], axis_in(context))
                                                        : apply(flatten(inputs[0]), 0)};
          }};
}

std::vector<Entry> pointwise_entries(const Parameter& along) {
  return {pointwise(
              "scale", "factor × x + offset",
              {{"factor", Numbers{}, "2", "what x is multiplied by"}, {"offset", Numbers{}, "0", "what is then added"}},
              [](const Array& given, const Context& context) {
                const Array x = as_floats(given);
                return setting_like(x, "factor", context) * x + setting_like(x, "offset", context);
              }),
          pointwise("absolute", "The size of each element, real or complex", {},
                    [](const Array& x, const Context&) { return abs(as_floats(x)); }),
          pointwise("threshold", "Zero in place of what is not above a level",
                    {{"level", Numbers{}, "1", "what an element must pass"}},
                    [](const Array& x, const Context& context) {
                      const Array real = as_floats(x);
                      return where(real <= setting_like(real, "level", context), 0, x);
                    }),
          pointwise("shift", "The elements moved along, with the end repeated",
                    {{"by", Numbers{.whole = true, .least = -0x1p31, .most = 0x1p31}, "1", "how many places"}, along},
                    [](const Array& x, const Context& context) {
                      return shift(x, Extent(context.whole("by")), axis_in(context), Edge::clamp);
                    }),
          pointwise("cumulative-sum", "The running total", {along},
                    [](const Array& x, const Context& context) { return cumulative_sum(x, axis_in(context)); })};
}

}  // namespace

std::vector<Entry> operations() {
  const Parameter along = axis_parameter("-1", "the axis to work along; -1 is the last");
  std::vector<Entry> all{arithmetic("add", "a + b", std::plus<>()), arithmetic("subtract", "a − b", std::minus<>()),
                         arithmetic("multiply", "a × b", std::multiplies<>()),
                         arithmetic("divide", "a / b", std::divides<>())};
  std::ranges::move(pointwise_entries(along), std::back_inserter(all));
  all.insert(all.end(),
             {{"sort",
               "The elements in rising order",
               {values_port("x")},
               {{"y", "of the same shape"}},
               {along},
               [](Inputs inputs, const Context& context) { return Outputs{sort(inputs[0], axis_in(context))}; }},
              reduction("sum", "The total", [](const Array& x, int axis) { return sum(x, axis); }),
              reduction("mean", "The average", [](const Array& x, int axis) { return mean(x, axis); }),
              reduction("median", "The middle value", [](const Array& x, int axis) { return median(x, axis); }),
              reduction("minimum", "The least value", [](const Array& x, int axis) { return min(x, axis); }),
              reduction("maximum", "The greatest value", [](const Array& x, int axis) { return max(x, axis); })});
  return all;
}

}  // namespace weft::programs
