// What a worker process keeps from one order to the next.
#pragma once

#include <list>

#include "frontends/catalog/entry.hpp"
#include "services/driver/inputs.hpp"
#include "services/server/channel.hpp"
#include "weft/run.hpp"

namespace weft::server {

/// The few values that were last asked for.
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
  /// Of a standard program's name or a graph's text.
  catalog::Entry entry(const std::string& program, const std::vector<std::string>& settings);
  /// Those that an order names.
  std::vector<Device> devices(const Json& order);
  /// For the order's one device. It must be run with the instance's parameters, as its defaults may be another's.
  Executable executable(const catalog::Instance& instance, const Json& order);
  /// An uploaded file, as the port would read it. Of spectra, the first profile one.
  driver::Input input(const catalog::Port& port, const std::string& path);

  /// To be called before the program runs.
  void note(const Program& program);
  /// Whether any body has run here unchecked.
  bool has_run_as_written = false;

 private:
  LruCache<catalog::Entry> entries_{32};
  LruCache<Executable> executables_{32};
  LruCache<driver::Input> inputs_{8};
  std::map<std::string, Device> devices_;
};

/// The arrays of an order, by the place of the input port that each names. Throws InputError for another name.
std::map<std::size_t, Buffer> arrays_by_port(const catalog::Entry& entry, const Bundle& order);
std::size_t find_port(std::span<const catalog::Port> ports, const std::string& name, std::string_view kind);

/// Makes the program for these inputs, and runs it.
Results run_entry(ProgramCache& cache, const catalog::Entry& entry, std::span<const driver::Input> inputs,
                  const std::vector<std::string>& settings, const Json& order);

}  // namespace weft::server
