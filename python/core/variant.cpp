// One trace of a function, compiled, with the test of whether a call's arguments suit it.
#include <pybind11/stl.h>

#include <set>

#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "device_arrays.hpp"
#include "guard.hpp"
#include "runner.hpp"

namespace weft::python {
namespace {

// What one argument must be.
struct Slot {
  enum class Kind : std::uint8_t { array, real, whole, fixed };

  Kind kind;
  std::string name;
  DType type = DType::float32;
  std::vector<std::int64_t> extents{};  // Each is a length, or -1 - k for the kth of the free ones.
  py::object value{};
  /// For a strided array: each stride, or nothing for a long one, which is a parameter.
  std::vector<std::optional<std::int64_t>> strides{};
  std::string device{};  // In whose own memory an array lies.
};

// Equal numbers of different types, such as 0.0 and -0.0 or (1,) and (1.0,), would trace differently.
bool is_same(py::handle a, py::handle b) {
  if (a.is(b)) return true;
  if (Py_TYPE(a.ptr()) != Py_TYPE(b.ptr())) return false;
  if (PyLong_CheckExact(a.ptr()) || PyUnicode_CheckExact(a.ptr()) || PyBytes_CheckExact(a.ptr())) return a.equal(b);
  if (PyFloat_CheckExact(a.ptr())) return bits_of(a) == bits_of(b);
  if (PyComplex_CheckExact(a.ptr())) return py::repr(a).equal(py::repr(b));
  if (!PyTuple_CheckExact(a.ptr())) return false;
  const auto [these, those] = std::pair(a.cast<py::tuple>(), b.cast<py::tuple>());
  return these.size() == those.size() && std::equal(these.begin(), these.end(), those.begin(), is_same);
}

class Variant {
 public:
  Variant(const py::list& slots, std::optional<Guard> guard, const Program& program, std::int64_t longest_fixed,
          const Target& target, py::object printer)
      : runner_(std::make_shared<Runner>(program, target)),
        longest_fixed_(longest_fixed),
        guard_(std::move(guard)),
        printer_(std::move(printer)) {
    for (const Program::Port& port : program.parameters()) parameters_.insert(port.name);
    for (const py::handle each : slots) {
      const auto [kind, name, detail] = each.cast<std::tuple<std::string, std::string, py::object>>();
      Slot& slot = slots_.emplace_back(Slot{kind == "real"    ? Slot::Kind::real
                                            : kind == "whole" ? Slot::Kind::whole
                                                              : Slot::Kind::fixed});
      slot.value = detail;
      if (kind == "array" || parameters_.contains(name)) slot.name = name;
      if (kind != "array") continue;
      const auto [type, extents, strides, device] =
          detail.cast<std::tuple<std::string, Extents, decltype(slot.strides), std::string>>();
      slot = {Slot::Kind::array, name, parse_dtype(type).value(), extents, {}, strides, device};
    }
    for (const Program::Port& port : program.outputs()) outputs_.push_back(port.name);
  }

  bool suits(const py::tuple& given) const { return Call().take(*this, given); }

  // Gives None if they do not suit it, and otherwise the outputs and then any warnings. `out` is None, or has for each
  // output its memory or None.
  py::object call(const py::tuple& given, const py::handle& out) const {
    Call call;
    if (!call.take(*this, given)) return py::none();
    if (!out.is_none()) call.take_outputs(*this, out.cast<py::tuple>());
    Results results = runner_->run(call.arguments, call.views, printer_);
    py::list list(results.outputs.size());
    for (std::size_t k = 0; k < results.outputs.size(); ++k) {
      const py::handle given_out = out.is_none() ? out : py::handle(PyTuple_GET_ITEM(out.ptr(), k));
      list[k] = given_out.is_none() ? to_array(std::move(results.outputs[k].second))
                                    : py::reinterpret_borrow<py::object>(given_out);
    }
    for (const std::string& warning : results.warnings) list.append(warning);
    return list;
  }

  std::string profile(const py::tuple& given) const {
    Call call;
    if (!call.take(*this, given)) bug("a variant is profiled on arguments that do not suit it");
    return runner_->profile(call.arguments, call.views);
  }

  std::pair<std::int64_t, std::int64_t> steps() const { return {runner_->steps().done, runner_->steps().total}; }

  std::string explain(const py::tuple& given, const std::string& form) const {
    Call call;
    if (!call.take(*this, given)) bug("a variant is explained on arguments that do not suit it");
    return runner_->explain(form, call.arguments);
  }

 private:
  struct Call {
    std::vector<View> views;
    std::vector<Argument> arguments;
    std::vector<std::int64_t> free;

    bool take(const Variant& variant, const py::tuple& given) {
      if (given.size() != variant.slots_.size()) return false;
      views.reserve(given.size());
      arguments.reserve(given.size());
      for (std::size_t k = 0; const Slot& slot : variant.slots_) {
        const py::handle object = PyTuple_GET_ITEM(given.ptr(), k++);
        if (!(slot.kind == Slot::Kind::array ? take_array(variant, slot, object) : take_other(slot, object)))
          return false;
      }
      return !variant.guard_ || variant.guard_->condition.holds([&](std::size_t k) {
        const std::int64_t source = variant.guard_->sources[k];
        return source < 0 ? ir::to_bits(free.at(-1 - source)) : bits_of(PyTuple_GET_ITEM(given.ptr(), source));
      });
    }

    bool take_other(const Slot& slot, py::handle object) {
      if (slot.kind == Slot::Kind::fixed) return is_same(slot.value, object);
      const bool is_real = slot.kind == Slot::Kind::real;
      if (Py_TYPE(object.ptr()) != (is_real ? &PyFloat_Type : &PyLong_Type)) return false;
      int overflow = 0;
      const Scalar number = is_real ? Scalar(PyFloat_AS_DOUBLE(object.ptr()))
                                    : Scalar(PyLong_AsLongLongAndOverflow(object.ptr(), &overflow));
      if (!slot.name.empty()) arguments.emplace_back(slot.name, number);
      return overflow == 0;
    }

    bool take_array(const Variant& variant, const Slot& slot, py::handle object) {
      if (slot.device.empty()) {
        if (!is_ndarray(object)) return false;
        views.emplace_back(object, slot.strides.empty() ? View::Access::read : View::Access::strided);
      } else {
        const std::optional<Buffer> elements = device_buffer_of(object);
        if (!elements || elements->device() != slot.device) return false;
        views.emplace_back(*elements);
      }
      View& view = views.back();
      if (!view.elements || view.elements->dtype() != slot.type || view.extents().size() != slot.extents.size())
        return false;
      for (std::size_t axis = 0; const std::int64_t wanted : slot.extents) {
        const std::int64_t extent = view.extents()[axis++];
        if (wanted < 0 && std::cmp_equal(-1 - wanted, free.size())) {
          free.push_back(extent);
          if (!slot.strides.empty()) set_if_used(variant, fmt::format("#n{}", free.size()), extent);
        }
        if (wanted < 0 ? extent <= variant.longest_fixed_ || extent != free.at(-1 - wanted) : extent != wanted)
          return false;
      }
      if (!slot.strides.empty() && !take_layout(variant, slot, view)) return false;
      arguments.emplace_back(slot.name, std::move(*view.elements));
      return true;
    }

    // The names are those that `_jit/inputs.py` gives.
    bool take_layout(const Variant& variant, const Slot& slot, const View& view) {
      set_if_used(variant, slot.name + " offset", view.offset());
      for (std::size_t axis = 0; axis < slot.strides.size(); ++axis) {
        const std::int64_t stride = view.stride(axis);
        const bool is_short = std::abs(stride) <= variant.longest_fixed_;
        if (slot.strides[axis] != (is_short ? std::optional(stride) : std::nullopt)) return false;
        set_if_used(variant, fmt::format("{} stride {}", slot.name, axis), stride);
      }
      return true;
    }

    void set_if_used(const Variant& variant, const std::string& parameter, std::int64_t value) {
      if (variant.parameters_.contains(parameter)) arguments.emplace_back(parameter, Scalar(value));
    }

    void take_outputs(const Variant& variant, const py::tuple& out) {
      if (out.size() != variant.outputs_.size())
        bug("`out` has {} entries for {} outputs", out.size(), variant.outputs_.size());
      for (std::size_t k = 0; const std::string& name : variant.outputs_) {
        if (out[k++].is_none()) continue;
        std::optional<Buffer> elements = views.emplace_back(out[k - 1], View::Access::write).elements;
        if (!elements) elements = device_buffer_of(out[k - 1]);
        if (!elements) refuse("`out` must be contiguous and writable, and of a type that Weft has");
        arguments.emplace_back(name, *elements);
      }
    }
  };

  std::shared_ptr<Runner> runner_;
  std::int64_t longest_fixed_;
  std::optional<Guard> guard_;
  py::object printer_;
  std::vector<Slot> slots_;
  std::set<std::string> parameters_;
  std::vector<std::string> outputs_;
};

py::object evaluate(const Array& array, const std::string& device) {
  return to_numpy(without_gil([&] { return eval(array, Device(device)); }));
}

}  // namespace

void bind_variants(py::module_& module) {
  py::class_<Variant>(module, "Variant")
      .def(py::init([](const py::list& slots, const std::optional<Guard>& guard, const Program& program,
                       std::int64_t longest_fixed, const std::string& devices, const std::string& server,
                       const py::object& printer) {
        return Variant(slots, guard, program, longest_fixed, {devices, server}, printer);
      }))
      .def("suits", &Variant::suits)
      .def("call", &Variant::call)
      .def("steps", &Variant::steps)
      .def("profile", &Variant::profile)
      .def("explain", &Variant::explain);
  module.def("evaluate", evaluate);
}

}  // namespace weft::python
