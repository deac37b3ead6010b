// Libraries that are opened at run time, so that Weft builds and runs without them.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace weft {

/// Where Weft's own loadable modules are: the folder `weft` beside libweft.
std::filesystem::path module_folder();

/// A shared library, which is never unloaded.
class Library {
 public:
  /// Opens the file that the environment variable names or, if that is not set, the first of `files` that there is.
  /// Throws RunError, which calls the library `what`.
  Library(std::string what, const char* variable, std::span<const std::string> files);

  static bool can_open(const std::string& file);

  /// Looks up a function. Throws RunError where the library lacks it.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }

  std::filesystem::path folder() const;
  /// Also opens the file `name`, if it is in this library's folder, so that a later dlopen of the bare name finds it.
  void preload_neighbour(const std::string& name) const;

 private:
  void* find(const char* name) const;

  std::string what_;
  void* handle_ = nullptr;
};

/// What the function `entry` gives, in that file of `module_folder`. `what` and `variable` are as for a Library.
template <class Interface>
const Interface& open_module(std::string what, const char* variable, const char* file, const char* entry) {
  const Interface* (*function)() = nullptr;
  const std::string path = module_folder() / file;
  Library(std::move(what), variable, {&path, 1}).bind(function, entry);
  return *function();
}

}  // namespace weft
