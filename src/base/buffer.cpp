#include "weft/buffer.hpp"

#include <algorithm>

#include "base/device_memory.hpp"
#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"

namespace weft {

Buffer::Buffer(DType type, Extents extents)
    : type_(type), extents_(std::move(extents)), size_(element_count(type, extents_)), owner_(allocate(byte_size())) {
  data_ = owner_.get();
}

Buffer Buffer::view(DType type, Extents extents, void* data) {
  Buffer buffer;
  buffer.type_ = type;
  buffer.size_ = element_count(type, extents);
  buffer.extents_ = std::move(extents);
  buffer.data_ = static_cast<std::byte*>(data);
  if (data == nullptr && buffer.size_ > 0) refuse("a view of {} elements was given a null pointer", buffer.size_);
  return buffer;
}

Buffer Buffer::view(DType type, Extents extents, const void* data) {
  Buffer buffer = view(type, std::move(extents), const_cast<void*>(data));
  buffer.writable_ = false;
  return buffer;
}

std::byte* Buffer::mutable_data() const {
  if (!writable_) refuse("this buffer is a view of constant memory and cannot be written");
  if (memory_ != nullptr) refuse_on_device();
  return data_;
}

std::string Buffer::device() const { return memory_ != nullptr ? memory_->device() : ""; }

Buffer Buffer::to_host() const { return memory_ != nullptr ? clone() : *this; }

void Buffer::refuse_on_device() const {
  refuse("this array is in the memory of {}; copy it to the host first", device());
}

Buffer Buffer::reshaped(Extents extents) const {
  if (element_count(type_, extents) != size_) {
    refuse("{} elements cannot take the shape {}", size_, format_extents(extents));
  }
  Buffer buffer = *this;
  buffer.extents_ = std::move(extents);
  return buffer;
}

Buffer Buffer::clone() const {
  Buffer copy(type_, extents_);
  if (memory_ == nullptr) {
    std::copy_n(data_, byte_size(), copy.data_);
  } else if (size_ > 0) {
    memory_->download(copy.data_, data_, byte_size());
  }
  return copy;
}

void Buffer::expect_type(DType type) const {
  if (type != type_) refuse("this buffer holds {}, not {}", name_of(type_), name_of(type));
}

}  // namespace weft
