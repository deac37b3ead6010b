// Arrays of known values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "weft/dtype.hpp"

namespace weft {

class DeviceMemory;

/// The extents of an array in memory, outermost axis first.
using Extents = std::vector<std::int64_t>;

/// Contiguous memory, such as a `std::vector` or a `std::span`, whose elements an array can hold.
template <class R>
concept ElementRange =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && Element<std::ranges::range_value_t<R>>;

/// A contiguous row-major array. It is a handle: copies share the elements. They are in host memory, unless it comes
/// from `to_device` or from a run on such buffers; to read or write those here throws InputError.
class Buffer {
 public:
  /// An empty float32 vector.
  Buffer() = default;

  /// New memory, not initialised. Throws RunError where there is not enough.
  Buffer(DType type, Extents extents);

  /// A buffer over the caller's memory, which must outlive it. Nothing is copied.
  static Buffer view(DType type, Extents extents, void* data);
  /// The same for memory that must not be written.
  static Buffer view(DType type, Extents extents, const void* data);

  template <ElementRange R>
  static Buffer view(R& elements) {
    return view(dtype_of<std::ranges::range_value_t<R>>(), {std::ranges::ssize(elements)}, std::ranges::data(elements));
  }

  template <ElementRange R>
  static Buffer view(R& elements, Extents extents) {
    return view(elements).reshaped(std::move(extents));
  }

  /// A buffer that owns a copy of the elements.
  template <ElementRange R>
  static Buffer copy_of(const R& elements) {
    return view(elements).clone();
  }

  template <ElementRange R>
  static Buffer copy_of(const R& elements, Extents extents) {
    return view(elements, std::move(extents)).clone();
  }

  DType dtype() const { return type_; }
  const Extents& extents() const { return extents_; }
  int rank() const { return static_cast<int>(extents_.size()); }
  /// The number of elements.
  std::int64_t size() const { return size_; }
  std::size_t byte_size() const { return static_cast<std::size_t>(size_) * size_of(type_); }

  /// The device in whose own memory it lies, as "cuda:0", or "" for the host.
  std::string device() const;
  /// Itself, or else a copy.
  Buffer to_host() const;

  const std::byte* data() const {
    if (memory_ != nullptr) refuse_on_device();
    return data_;
  }
  /// Throws InputError on a view of constant memory.
  std::byte* mutable_data() const;

  /// The elements, flat. Throws InputError unless T is the buffer's type.
  template <Element T>
  std::span<const T> values() const {
    expect_type(dtype_of<T>());
    return {reinterpret_cast<const T*>(data()), static_cast<std::size_t>(size_)};
  }

  template <Element T>
  std::span<T> mutable_values() const {
    expect_type(dtype_of<T>());
    return {reinterpret_cast<T*>(mutable_data()), static_cast<std::size_t>(size_)};
  }

  template <Element T>
  std::vector<T> to_vector() const {
    const auto elements = values<T>();
    return {elements.begin(), elements.end()};
  }

  /// The same elements under other extents.
  Buffer reshaped(Extents extents) const;
  /// A copy in new host memory.
  Buffer clone() const;

 private:
  friend DeviceMemory;
  void expect_type(DType type) const;
  [[noreturn]] void refuse_on_device() const;

  DType type_ = DType::float32;
  bool writable_ = true;
  Extents extents_{0};
  std::int64_t size_ = 0;
  std::byte* data_ = nullptr;
  DeviceMemory* memory_ = nullptr;  // `owner_` keeps it.
  std::shared_ptr<std::byte> owner_;
};

}  // namespace weft
