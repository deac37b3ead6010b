// The array language, as one function that applies an operation by its name. A binding for each would take minutes to
// compile. An extent is a node too.
#include "arguments.hpp"
#include "buffers.hpp"
#include "frontends/array/derivatives.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/shapes.hpp"
#include "frontends/array/unchecked.hpp"
#include "frontends/array/windows.hpp"
#include "programs/catalog.hpp"
#include "weft/weft.hpp"

namespace weft::python {
namespace {

using Args = const std::vector<Given>&;
using Unary = Array (*)(const Operand&);
using Binary = Array (*)(const Operand&, const Operand&);

const std::map<std::string, Unary> unaries{{"negative", operator- },
                                            {"invert", operator~},
                                             {"logical_not", operator!},
                                              {"abs", abs},
                                              {"sign", sign},
                                              {"square", square},
                                              {"isnan", isnan},
                                              {"isinf", isinf},
                                              {"isfinite", isfinite},
                                              {"floor", floor},
                                              {"ceil", ceil},
                                              {"trunc", trunc},
                                              {"round", round},
                                              {"sqrt", sqrt},
                                              {"rsqrt", rsqrt},
                                              {"cbrt", cbrt},
                                              {"exp", exp},
                                              {"exp2", exp2},
                                              {"expm1", expm1},
                                              {"log", log},
                                              {"log2", log2},
                                              {"log10", log10},
                                              {"log1p", log1p},
                                              {"sin", sin},
                                              {"cos", cos},
                                              {"tan", tan},
                                              {"arcsin", asin},
                                              {"arccos", acos},
                                              {"arctan", atan},
                                              {"sinh", sinh},
                                              {"cosh", cosh},
                                              {"tanh", tanh},
                                              {"erf", erf},
                                              {"real", real},
                                              {"imag", imag},
                                              {"conj", conj},
                                              {"angle", angle},
                                              {"cholesky", cholesky},
                                              {"eigvalsh", eigvalsh},
                                              {"singular_values", singular_values},
                                              {"ravel", flatten},
                                              {"flatnonzero", nonzero}};

const std::map<std::string, Binary> binaries{{"add", operator+ },
                                              {"subtract", operator- },
                                               {"multiply", operator* },
                                                {"divide", operator/ },
                                                 {"remainder", operator% }, {"floor_divide", floor_divide},
                                                  {"fmod", fmod}, {"trunc_divide", trunc_divide}, {"power", pow},
                                                  {"bitwise_and", operator& },
                                                   {"bitwise_or", operator| },
                                                    {"bitwise_xor", operator^ },
                                                     {"left_shift", operator<< },
                                                      {"right_shift", operator>> },
                                                       {"equal", operator== },
                                                        {"not_equal", operator!= },
                                                         {"less", operator<},
                                                          {"less_equal", operator<= },
                                                           {"greater", operator> },
                                                            {"greater_equal", operator>= },
                                                             {"logical_and", operator&& },
                                                              {"logical_or", operator|| },
                                                               {"minimum", minimum},
                                                               {"maximum", maximum},
                                                               {"fmin", fmin},
                                                               {"fmax", fmax},
                                                               {"copysign", copysign},
                                                               {"hypot", hypot},
                                                               {"solve", solve},
                                                               {"arctan2", atan2}};

// Like a Python number, it takes the type of a float array that it meets.
Array weaken(const Array& number) {
  if (is_complex(number.dtype())) return lazy::pair(weaken(real(number)), weaken(imag(number)));
  return lazy::make(
      "number", {.kind = lazy::Elementwise{ir::Op::cast}, .type = number.dtype(), .operands = {number}, .weak = true});
}

Taps taps_of(Args a) { return {a[2].whole(), a[3].edge(), a[4].whole(), a[5].maybe(&Given::whole)}; }

const std::map<std::string, Array (*)(Args)> others{
    {"number", [](Args a) { return a[0].array(); }},
    {"data", [](Args a) { return array(borrow(a[0].object)); }},
    {"input", [](Args a) { return input(a[0].text(), a[1].type(), a[2].shape()); }},
    {"parameter", [](Args a) { return weaken(parameter(a[0].text(), scalar_of(a[1].object))); }},
    {"weaken", [](Args a) { return weaken(a[0]); }},
    {"complex", [](Args a) { return complex(a[0], a[1]); }},
    {"coordinate", [](Args a) { return coordinate(a[0].shape(), a[1].whole(), a[2].type()); }},
    {"cast", [](Args a) { return cast(a[0], a[1].type()); }},
    {"where", [](Args a) { return where(a[0], a[1], a[2]); }},
    {"slice",
     [](Args a) {
       const auto step = a[4].object.cast<std::int64_t>();
       return slice(a[0], a[1].whole(), a[2].maybe(&Given::extent), a[3].maybe(&Given::extent), step);
     }},
    {"read_window",
     [](Args a) { return lazy::read_window(a[0], a[1].shape(), a[2].shape(), a[3].shape(), a[4].axes()); }},
    {"write_window", [](Args a) { return lazy::write_window(a[0], a[1].shape(), a[2], a[3].object.cast<Extents>()); }},
    {"write_at", [](Args a) { return lazy::write_at(a[0], a[1], a[2]); }},
    {"strided", [](Args a) { return strided(a[0], a[1].shape(), a[2].shape(), a[3].extent()); }},
    {"reshape", [](Args a) { return reshape(a[0], a[1].shape()); }},
    {"expand_dims", [](Args a) { return expand_dims(a[0], a[1].whole()); }},
    {"broadcast_to", [](Args a) { return broadcast_to(a[0], a[1].shape()); }},
    {"transpose", [](Args a) { return transpose(a[0], a[1].axes()); }},
    {"stack", [](Args a) { return stack(a[0].arrays(), a[1].whole()); }},
    {"concatenate", [](Args a) { return concatenate(a[0].arrays(), a[1].whole()); }},
    {"take", [](Args a) { return take(a[0], a[1], a[2].whole(), a[3].maybe(&Given::edge)); }},
    {"gather", [](Args a) { return gather(a[0], a[1].arrays()); }},
    {"add_at", [](Args a) { return lazy::add_at(a[0], a[1], a[2]); }},
    {"scatter_add", [](Args a) { return scatter_add(a[0], a[1], a[2]); }},
    {"scatter_min", [](Args a) { return scatter_min(a[0], a[1], a[2]); }},
    {"scatter_max", [](Args a) { return scatter_max(a[0], a[1], a[2]); }},
    {"shift", [](Args a) { return shift(a[0], a[1].extent(), a[2].whole(), a[3].edge()); }},
    {"correlate", [](Args a) { return correlate(a[0], a[1], taps_of(a)); }},
    {"convolve", [](Args a) { return convolve(a[0], a[1], taps_of(a)); }},
    {"sum", [](Args a) { return sum(a[0], a[1].axes()); }},
    {"prod", [](Args a) { return product(a[0], a[1].axes()); }},
    {"mean", [](Args a) { return mean(a[0], a[1].axes()); }},
    {"all", [](Args a) { return all(a[0], a[1].axes()); }},
    {"any", [](Args a) { return any(a[0], a[1].axes()); }},
    {"min", [](Args a) { return min(a[0], a[1].axes()); }},
    {"max", [](Args a) { return max(a[0], a[1].axes()); }},
    {"min_or_identity", [](Args a) { return lazy::min_or_identity(a[0], a[1].axes()); }},
    {"max_or_identity", [](Args a) { return lazy::max_or_identity(a[0], a[1].axes()); }},
    {"argmin", [](Args a) { return argmin(a[0], a[1].maybe(&Given::whole)); }},
    {"argmax", [](Args a) { return argmax(a[0], a[1].maybe(&Given::whole)); }},
    {"median", [](Args a) { return median(a[0], a[1].maybe(&Given::whole)); }},
    {"cumsum", [](Args a) { return cumulative_sum(a[0], a[1].whole()); }},
    {"cummin", [](Args a) { return cumulative_min(a[0], a[1].whole()); }},
    {"cummax", [](Args a) { return cumulative_max(a[0], a[1].whole()); }},
    {"sliding_min", [](Args a) { return sliding_min(a[0], a[1].extent(), a[2].whole(), a[3].edge()); }},
    {"sliding_max", [](Args a) { return sliding_max(a[0], a[1].extent(), a[2].whole(), a[3].edge()); }},
    {"sliding_mean", [](Args a) { return sliding_mean(a[0], a[1].extent(), a[2].whole(), a[3].edge()); }},
    {"sort", [](Args a) { return sort(a[0], a[1].whole()); }},
    {"argsort", [](Args a) { return argsort(a[0], a[1].whole()); }},
    {"fft", [](Args a) { return fft(a[0], a[1].whole()); }},
    {"ifft", [](Args a) { return ifft(a[0], a[1].whole()); }},
    {"contract", [](Args a) { return contract(a[0].text(), a[1].array(), a[2].array()); }},
    {"random_uniform", [](Args a) { return random_uniform(a[0].shape(), a[1], a[2].type()); }},
    {"random_normal", [](Args a) { return random_normal(a[0].shape(), a[1], a[2].type()); }},
    {"require", [](Args a) { return require(a[0], a[1], a[2].text(), a[3].arrays()); }},
    {"warn", [](Args a) { return warn(a[0], a[1], a[2].text(), a[3].arrays()); }},
    {"concatenate_batches", [](Args a) { return concatenate_batches(a[0].extent(), a[1].test()); }}};

py::object apply(const std::string& name, const py::list& arguments, const std::string& file, unsigned line) {
  const Caller caller(file.c_str(), line);
  std::vector<Given> a;
  for (const py::handle each : arguments) a.push_back({each});
  if (unaries.contains(name)) return py::cast(unaries.at(name)(a.at(0)));
  if (binaries.contains(name)) return py::cast(binaries.at(name)(a.at(0), a.at(1)));
  if (name == "lu") return py::cast(lu(a[0].array()));
  if (name == "qr") return py::cast(qr(a[0].array()));
  if (name == "eigh") return py::cast(eigh(a[0].array()));
  if (name == "svd") return py::cast(svd(a[0].array(), a[1].whole() != 0));
  if (name == "varied") return py::cast(lazy::varied(a[0].array()));
  if (name == "stop_gradient") return py::cast(stop_gradient(a[0].array()));
  if (name == "push_forward") return py::cast(lazy::push_forward(a[0].arrays(), a[1].arrays(), a[2].arrays()));
  if (name == "pull_back") return py::cast(lazy::pull_back(a[0].arrays(), a[1].arrays(), a[2].arrays()));
  if (name == "fold") return py::cast(fold_many(a[0], a[1].arrays(), a[2].step()));
  if (name == "while_loop")
    return py::cast(while_loop(a[0].arrays(), a[1].test(), a[2].step(), a[3].maybe(&Given::extent)));
  if (name == "iterate")
    return py::cast(
        iterate(a[0].extent(), a[1].arrays(), a[2].step(), a[3].object.is_none() ? StopCondition() : a[3].test()));
  return py::cast(others.at(name)(a));
}

py::list shape_of(const Array& array) {
  py::list shape;
  for (const Extent& extent : array.shape()) shape.append(to_python(extent));
  return shape;
}

// Whether it depends on what a fold carries, and so can be used only element by element.
bool is_carried(const Array& array) { return std::ranges::any_of(lazy::node_of(array).scopes, &lazy::Scope::carried); }

std::vector<std::pair<std::string, std::string>> names_of(const std::vector<catalog::Port>& ports) {
  std::vector<std::pair<std::string, std::string>> names;
  for (const catalog::Port& port : ports) names.emplace_back(port.name, port.alias);
  return names;
}

// Its settings become parameters whose defaults are their values, unless they are computed.
Arrays build(const catalog::Entry& entry, const Arrays& given, const std::vector<std::string>& settings,
             const std::map<std::string, Array>& computed, const std::string& prefix, const std::string& file,
             unsigned line) {
  const Caller caller(file.c_str(), line);
  std::vector<catalog::Labelled> inputs;
  for (const catalog::Port& port : entry.inputs) {
    const Array reshaped = catalog::reshaped_for(port, given.at(inputs.size()), "the array");
    inputs.emplace_back(catalog::converted_for(port, reshaped, "the array"));
  }
  std::vector<Argument> parameters;
  const std::vector<catalog::Labelled> results =
      entry.build(inputs, {{entry.parameters, settings}, parameters, prefix, nullptr, computed});
  return {results.begin(), results.end()};
}

}  // namespace

void bind_language(py::module_& module) {
  py::class_<Array>(module, "Node")
      .def_property_readonly("dtype", [](const Array& array) { return name_of(array.dtype()); })
      .def_property_readonly("ndim", &Array::rank)
      .def_property_readonly("shape", shape_of)
      .def_property_readonly("is_weak", [](const Array& array) { return lazy::node_of(array).weak; })
      .def_property_readonly("is_in_fold", [](const Array& array) { return lazy::node_of(array).is_in_fold(); })
      .def_property_readonly("is_carried", is_carried);
  module.def("surely_same_elements", lazy::surely_same_elements);
  module.def("slice_range", [](py::handle extent, py::handle start, py::handle stop, std::int64_t step) {
    const auto [first, count] = lazy::slice_range(Given{extent}.extent(), Given{start}.maybe(&Given::extent),
                                                  Given{stop}.maybe(&Given::extent), step);
    return py::make_tuple(to_python(first), to_python(count));
  });
  module.def("position",
             [](py::handle index, py::handle extent, std::size_t axis, const std::string& file, unsigned line) {
               const Caller caller(file.c_str(), line);
               return to_python(lazy::position_in(Given{index}, Given{extent}.extent(), axis));
             });
  module.def("apply", apply, py::arg(), py::arg(), py::arg("file") = "", py::arg("line") = 0);
  module.def("surely_equal", [](const Array& a, const Array& b) { return lazy::surely_equal(Extent(a), Extent(b)); });

  py::class_<catalog::Entry>(module, "Entry")
      .def(py::init([](const std::string& name, const std::vector<std::string>& settings) {
        return programs::open_program(name, settings);
      }))
      .def_property_readonly("inputs", [](const catalog::Entry& entry) { return names_of(entry.inputs); })
      .def_property_readonly("outputs", [](const catalog::Entry& entry) { return names_of(entry.outputs); })
      .def("build", build);
  module.def("check_settings", [](const std::string& name, const std::vector<std::string>& words) {
    const catalog::Settings checked(programs::open_program(name, words).parameters, words);
  });
}

}  // namespace weft::python
