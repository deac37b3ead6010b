// Libraries that are opened at run time, so that Weft builds and runs without them.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace weft {

/// Where Weft's own loadable modules are: the folder `weft` beside libweft.
std::filesystem::path module_folder();

/// It is never closed.
class Library {
 public:
  /// Opens the file that the environment variable names or, if that is not set, the first of `files` that there is.
  /// Throws RunError, which calls the library `what`.
  Library(std::string what, const char* variable, std::span<const std::string> files);

  /// Throws RunError where the library is too old to have it.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }

  /// Also opens that file, if it lies beside this library. A library that asks for it by its bare name then finds it.
  void preload_neighbour(const std::string& name) const;

 private:
  void* find(const char* name) const;

  std::string what_;
  void* handle_ = nullptr;
};

}  // namespace weft
