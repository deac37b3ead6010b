// Named arrays in a group's shared memory, which begins with a list of them. Arrays are never removed.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "weft/buffer.hpp"

namespace weft::modules {

/// Thread-safe. The buffers that it returns are views, valid while this object lives.
class SharedArrays {
 public:
  /// New memory with no name, so that nothing is left of it once all who inherit it have ended.
  SharedArrays();
  explicit SharedArrays(Descriptor memory) : memory_(std::move(memory)) {}

  int descriptor() const { return memory_.get(); }

  Buffer create(const std::string& name, DType type, const Extents& extents);
  std::optional<Buffer> find(const std::string& name);
  /// Throws InputError for an unknown name.
  Buffer at(const std::string& name);
  std::map<std::string, Buffer> all();

 private:
  struct Entry;

  std::vector<Entry> read_list() const;
  void map_new(const std::vector<Entry>& list);

  Descriptor memory_;
  std::mutex mutex_;
  std::map<std::string, Buffer> arrays_;
  std::vector<std::shared_ptr<void>> mappings_;
};

}  // namespace weft::modules
