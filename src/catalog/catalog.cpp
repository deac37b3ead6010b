#include "catalog/catalog.hpp"

#include "catalog/entries/entries.hpp"

namespace weft::catalog {

std::vector<Entry> entries() {
  return {blur_entry(), charge_map_entry(), copy_entry(), denoise_entry(), nbody_entry(), price_entry()};
}

Entry find_entry(const std::string& name) {
  std::vector<std::string> names;
  for (Entry& entry : entries()) {
    if (entry.name == name) return std::move(entry);
    names.push_back(entry.name);
  }
  refuse("{}", unknown_name("program", name, names));
}

}  // namespace weft::catalog
