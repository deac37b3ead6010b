// Arrays to and from Python without copies. Only the buffer protocol is used, so any NumPy will do.
#pragma once

#include <optional>

#include "bindings.hpp"
#include "weft/buffer.hpp"

namespace weft::python {

/// A hold on an object's memory. It must be made and destroyed with the GIL.
class View {
 public:
  /// It is empty unless the memory is contiguous, aligned, in this machine's byte order and of a type that Weft has.
  explicit View(py::handle object, bool is_written = false);
  View(View&& other) noexcept : elements(std::move(other.elements)), held_(std::exchange(other.held_, {})) {}
  View& operator=(View&&) = delete;
  ~View() { PyBuffer_Release(&held_); }

  std::optional<Buffer> elements;

 private:
  Py_buffer held_{};
};

/// A view, for which the caller keeps the object alive. Throws InputError where a View would be empty.
Buffer borrow(py::handle object);

/// Not one of a subclass, which may mean more than its elements.
bool is_ndarray(py::handle object);

/// An ndarray that shares the elements, which the buffer must own.
py::object to_numpy(Buffer elements);

}  // namespace weft::python
