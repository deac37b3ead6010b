// Python's objects as the arguments of the array language.
#pragma once

#include <pybind11/stl.h>

#include <complex>

#include "base/dtype.hpp"
#include "base/edge.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "bindings.hpp"
#include "weft/array.hpp"

namespace weft::python {

using Arrays = std::vector<Array>;

inline Scalar scalar_of(py::handle number) {
  if (py::isinstance<py::bool_>(number)) return number.cast<bool>();
  if (py::isinstance<py::float_>(number)) return number.cast<double>();
  int overflow = 0;
  if (const std::int64_t value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow); overflow == 0) return value;
  const std::uint64_t value = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return value;
}

/// One argument, which becomes whatever the parameter that it is passed to wants.
struct Given {
  py::handle object;

  operator Array() const {
    if (py::isinstance<Array>(object)) return object.cast<Array>();
    if (PyComplex_Check(object.ptr()))
      return std::complex(PyComplex_RealAsDouble(object.ptr()), PyComplex_ImagAsDouble(object.ptr()));
    return Array(scalar_of(object));
  }
  Array array() const { return operator Array(); }
  Extent extent() const { return py::isinstance<py::str>(object) ? Extent(text()) : Extent(array()); }
  int whole() const { return object.cast<int>(); }
  std::string text() const { return object.cast<std::string>(); }
  DType type() const {
    const std::optional<DType> parsed = parse_dtype(text());
    if (!parsed) refuse("Weft has no type {}", text());
    return *parsed;
  }
  Edge edge() const {
    const std::optional<Edge> parsed = parse_edge(text());
    if (!parsed)
      refuse("{}", unknown_name("edge", text(), std::vector<std::string>(edge_names.begin(), edge_names.end())));
    return *parsed;
  }

  template <class T>
  std::optional<T> maybe(T (Given::*as)() const) const {
    return object.is_none() ? std::nullopt : std::optional((this->*as)());
  }
  template <class T>
  std::vector<T> list(T (Given::*as)() const) const {
    std::vector<T> values;
    for (const py::handle each : object) values.push_back((Given{each}.*as)());
    return values;
  }
  Arrays arrays() const { return list(&Given::array); }
  Shape shape() const { return list(&Given::extent); }
  std::vector<int> axes() const { return list(&Given::whole); }

  // A Python function that gives a list of arrays.
  auto step() const {
    return [function = object](const auto&... arguments) { return Given{function(arguments...)}.arrays(); };
  }
  auto test() const {
    return [function = object](const auto&... arguments) { return Given{function(arguments...)}.array(); };
  }
};

/// An int, or a node.
inline py::object to_python(const Extent& extent) {
  return extent.known() ? py::cast(*extent.known()) : py::cast(Array(extent));
}

}  // namespace weft::python
