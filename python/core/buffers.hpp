// Arrays to and from Python without copies. Only the buffer protocol is used, so any NumPy will do.
#pragma once

#include <optional>

#include "bindings.hpp"
#include "weft/buffer.hpp"

namespace weft::python {

/// A hold on an object's memory. It must be made and destroyed with the GIL.
class View {
 public:
  enum class Access : std::uint16_t {
    read = PyBUF_C_CONTIGUOUS,
    write = PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE,
    strided = PyBUF_STRIDES,  // `elements` is then a vector, from the lowest element in memory to the highest.
  };

  /// It is empty unless the memory allows the access, and is aligned, in this machine's byte order and of a type that
  /// Weft has.
  explicit View(py::handle object, Access access = Access::read);
  /// One that is on a device, with all that it needs to last.
  explicit View(Buffer on_device) : elements(std::move(on_device)) {}
  View(View&& other) noexcept : elements(std::move(other.elements)), held_(std::exchange(other.held_, {})) {}
  View& operator=(View&&) = delete;
  ~View() { PyBuffer_Release(&held_); }

  std::span<const std::int64_t> extents() const {
    if (held_.obj == nullptr) return elements->extents();
    return {held_.shape, static_cast<std::size_t>(held_.ndim)};
  }
  /// These two count elements, as `weft::strided` does.
  std::int64_t stride(std::size_t axis) const { return held_.strides[axis] / held_.itemsize; }
  std::int64_t offset() const { return (static_cast<const std::byte*>(held_.buf) - elements->data()) / held_.itemsize; }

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
