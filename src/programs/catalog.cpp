#include "programs/catalog.hpp"

#include "base/text.hpp"
#include "frontends/graph/entry.hpp"
#include "programs/entries.hpp"

namespace weft::programs {

std::vector<Entry> entries() {
  return {blur_entry(),       centroid_entry(), charge_map_entry(), compress_entry(), copy_entry(),
          decompress_entry(), denoise_entry(),  features_entry(),   fft_entry(),      match_entry(),
          nbody_entry(),      peaks_entry(),    price_entry(),      search_entry()};
}

Entry find_entry(const std::string& name) {
  std::vector<std::string> names;
  for (const auto list : {entries, operations}) {
    for (Entry& entry : list()) {
      if (entry.name == name) return std::move(entry);
      names.push_back(entry.name);
    }
  }
  refuse("{}", unknown_name("program", name, names));
}

Entry open_graph(const graph::Graph& graph, std::span<const std::string> assignments,
                 const std::optional<graph::End>& only) {
  return graph::as_entry(graph, assignments, {find_entry, KernelCache({})}, only);
}

bool names_a_graph(const std::string& name) { return name.find_first_of("./") != std::string::npos; }

Entry open_program(const std::string& name, std::span<const std::string> assignments,
                   const std::optional<graph::End>& only) {
  return names_a_graph(name) ? open_graph(graph::read_graph(name), assignments, only) : find_entry(name);
}

}  // namespace weft::programs
