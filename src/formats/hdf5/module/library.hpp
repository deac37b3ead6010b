// The use of libhdf5: its lock, its errors, its identifiers and its types.
#pragma once

#include <hdf5.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "formats/hdf5/hdf5.hpp"

namespace weft::formats::hdf5 {

/// Hold one during all calls, as most builds of libhdf5 are not thread-safe. It also keeps errors from being printed.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  std::lock_guard<std::recursive_mutex> guard_;
  H5E_auto2_t printer_ = nullptr;  // The process may have other users of the library.
  void* printer_data_ = nullptr;
};

/// The innermost cause of the latest call's failure.
std::string last_error();

/// Owns an identifier of any kind. One from a call that failed is false.
class Id {
 public:
  explicit Id(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  hid_t operator*() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// The type in memory that holds a stored type's values, if there is one. Booleans and complex numbers are h5py's.
std::optional<DType> dtype_of(hid_t stored);
Id type_for(DType type);

OpenArray open_dataset(const std::filesystem::path& path, const ReadOptions& options);
std::unique_ptr<RowWriter> create_dataset(AtomicFile& file, Forecast forecast);
void expect_replaceable(const std::filesystem::path& file);

}  // namespace weft::formats::hdf5
