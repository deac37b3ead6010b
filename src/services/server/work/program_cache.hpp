// What a worker process keeps from one order to the next.
#pragma once

#include <list>

#include "frontends/catalog/entry.hpp"
#include "services/driver/inputs.hpp"
#include "services/server/order.hpp"
#include "weft/run.hpp"

namespace weft::server {

/// Keeps the `size` most recently used values.
template <class T>
class LruCache {
 public:
  explicit LruCache(std::size_t size) : size_(size) {}

  template <class Make>
  T find_or(const std::string& key, const Make& make) {
    const auto known = std::ranges::find(entries_, key, &std::pair<std::string, T>::first);
    if (known != entries_.end()) entries_.splice(entries_.begin(), entries_, known);
    if (known == entries_.end()) entries_.emplace_front(key, make());
    if (entries_.size() > size_) entries_.pop_back();
    return entries_.front().second;
  }

 private:
  std::size_t size_;
  std::list<std::pair<std::string, T>> entries_;
};

class ProgramCache {
 public:
  /// `program` is a standard program's name or a graph's text.
  catalog::Entry entry(const std::string& program, const std::vector<std::string>& settings);
  /// The devices that the order names, each opened only once.
  std::vector<Device> devices(const Json& order);
  /// Compiles for the order's one device. Run it with the instance's parameters: a cached one may have other defaults.
  Executable executable(const catalog::Instance& instance, const Json& order);
  /// Reads an uploaded file for the port. From a file of spectra, it takes the first profile spectrum.
  driver::Input input(const catalog::Port& port, const std::string& path);

  /// Updates `has_run_unchecked_code`. Call it before the program runs.
  void note(const Program& program);
  /// Whether this process has run OpenCL C that could not be lifted, and so had no range checks.
  bool has_run_unchecked_code = false;

 private:
  LruCache<catalog::Entry> entries_{32};
  LruCache<Executable> executables_{32};
  LruCache<driver::Input> inputs_{8};
  std::map<std::string, Device> devices_;
};

/// The order's arrays, keyed by the index of the input port that each names. Throws InputError for an unknown name.
std::map<std::size_t, Buffer> arrays_by_port(const catalog::Entry& entry, const Bundle& order);
std::size_t find_port(std::span<const catalog::Port> ports, const std::string& name, std::string_view kind);

/// Makes the program for these inputs, and runs it.
Results run_entry(ProgramCache& cache, const catalog::Entry& entry, std::span<const driver::Input> inputs,
                  const std::vector<std::string>& settings, const Json& order);

}  // namespace weft::server
