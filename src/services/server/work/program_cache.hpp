// What a worker process keeps from one order to the next.
#pragma once

#include <list>

#include "frontends/catalog/entry.hpp"
#include "frontends/graph/graph.hpp"
#include "services/driver/spectra.hpp"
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
  /// `program` is a standard program's name or a graph's text. `only` is as for `graph::as_entry`.
  catalog::Entry entry(const std::string& program, const std::vector<std::string>& settings,
                       const std::optional<graph::End>& only = {});
  /// The devices that the order names, each opened only once.
  std::vector<Device> devices(const Json& order);
  /// Compiles for the order's one device. Run it with the instance's parameters: a cached one may have other defaults.
  Executable executable(const catalog::Instance& instance, const Json& order);
  /// As `driver::sample_inputs`, with every file read.
  driver::Sample sample(const catalog::Entry& entry, const driver::Request& request,
                        driver::SpectrumSearch search = {});

  /// Updates `has_run_unchecked_code`. Call it before the program runs.
  void note(const Program& program);
  /// Whether this process has run OpenCL C that could not be lifted, and so had no range checks.
  bool has_run_unchecked_code = false;

 private:
  LruCache<catalog::Entry> entries_{32};
  LruCache<Executable> executables_{32};
  LruCache<driver::Sample> samples_{8};
  std::map<std::string, Device> devices_;
};

/// The settings and the inputs of an order to check, explain or preview.
driver::Request request_in(const Json& order);

/// The order's arrays, keyed by the index of the input port that each names. Throws InputError for an unknown name.
std::map<std::size_t, Buffer> arrays_by_port(const catalog::Entry& entry, const Bundle& order);
std::size_t find_port(std::span<const catalog::Port> ports, const std::string& name, std::string_view kind);

/// Makes the program for these inputs, and runs it. Also gives its outputs' labels.
std::pair<Results, std::vector<catalog::OutputLabels>> run_entry(ProgramCache& cache, const catalog::Entry& entry,
                                                                 std::span<const driver::Input> inputs,
                                                                 const std::vector<std::string>& settings,
                                                                 const Json& order);

}  // namespace weft::server
