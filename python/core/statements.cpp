// What Python's statements become: loops, branches and reports. Each is given its region's steps, which are all the
// nodes that were made in it, in order.
#include "api/handles.hpp"
#include "arguments.hpp"
#include "frontends/array/lower.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/regions.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft::python {
namespace {

class Loop {
 public:
  Loop(py::handle count, const Arrays& initial, const std::vector<ir::AxisSet>& free_axes)
      : count_(Given{count}.extent()),
        initial_(initial),
        free_axes_(for_each_part(initial, free_axes)),
        builder_("loop", count_, lazy::split(initial), free_axes_) {}

  Array index() const { return builder_.index(); }
  Arrays carried() const { return lazy::rejoin(builder_.carried(), initial_); }

  // Gives the loop's node, and then the last values.
  Arrays close(const Arrays& steps, const Array& stop, const Arrays& next) {
    Arrays parts = lazy::split(next);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      Shape shape = builder_.carried()[k].shape();
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if ((free_axes_[k] & ir::axis_bit(axis)) != 0) shape[axis] = parts[k].shape()[axis];
      }
      parts[k] = broadcast_to(parts[k], shape);
    }
    const Array loop = builder_.close(lazy::sequence(steps, stop), parts, {}, true);
    Arrays results = lazy::rejoin(builder_.last_values(loop), initial_);
    // Loop-invariant work is hoisted, with its checks. The branch skips it when the loop has no iterations.
    if (count_.known() <= 0)
      return lazy::make_branch(Array(count_) > 0, {{{results, lazy::sequence({loop})}, {initial_}}});
    results.insert(results.begin(), loop);
    return results;
  }

 private:
  static std::vector<ir::AxisSet> for_each_part(const Arrays& arrays, const std::vector<ir::AxisSet>& sets) {
    std::vector<ir::AxisSet> parts;
    for (std::size_t k = 0; k < arrays.size(); ++k)
      parts.insert(parts.end(), is_complex(arrays[k].dtype()) ? 2 : 1, sets.at(k));
    return parts;
  }

  Extent count_;
  Arrays initial_;
  std::vector<ir::AxisSet> free_axes_;
  lazy::LoopBuilder builder_;
};

Arrays make_branch(const Array& condition, const std::array<Arrays, 2>& steps, const std::array<Arrays, 2>& results) {
  return lazy::make_branch(condition,
                           {{{results[0], lazy::sequence(steps[0])}, {results[1], lazy::sequence(steps[1])}}});
}

Array report(bool stops, const std::string& message, const Arrays& details, const Arrays& anchors,
             const std::string& file, unsigned line) {
  const Caller caller(file.c_str(), line);
  return lazy::report(stops ? ir::Severity::refusal : ir::Severity::print, message, details, lazy::sequence(anchors));
}

Program make_program(const Arrays& inputs, const std::vector<lazy::NamedArray>& outputs, const Arrays& steps) {
  return api::Handles::program_of(lazy::lower(inputs, outputs, lazy::sequence(steps)));
}

}  // namespace

void bind_statements(py::module_& module) {
  py::class_<Loop>(module, "Loop")
      .def(py::init<py::handle, const Arrays&, const std::vector<ir::AxisSet>&>())
      .def("index", &Loop::index)
      .def("carried", &Loop::carried)
      .def("close", &Loop::close);
  module.def("branch", make_branch);
  module.def("report", report);
  py::class_<Program>(module, "Program")
      .def(py::init(&make_program))
      .def("graph", &Program::save_graph)
      .def("over_rows", &Program::over_rows)
      .def_property_readonly("outputs", [](const Program& program) {
        std::vector<std::string> names;
        for (const Program::Port& port : program.outputs()) names.push_back(port.name);
        return names;
      });
}

}  // namespace weft::python
