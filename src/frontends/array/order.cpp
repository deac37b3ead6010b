#include "frontends/array/order.hpp"

#include <ranges>
#include <set>

namespace weft::lazy {
namespace {

bool is_update(const Node* node) {
  const auto* collective = std::get_if<Collective>(&node->kind);
  return collective != nullptr && collective->updates;
}

bool is_branch(const Node* node) { return std::holds_alternative<Branching>(node->kind); }

}  // namespace

std::vector<const Node*> with_updates_last(std::vector<const Node*> order) {
  if (std::ranges::none_of(order, is_update)) return order;
  std::unordered_map<const Node*, std::size_t> places;
  std::vector<std::vector<std::size_t>> users(order.size());
  std::vector<std::size_t> waiting_for(order.size());
  std::set<std::pair<bool, std::size_t>> ready;  // Whether it is put off, and its old place.
  const auto offer = [&](std::size_t place) {
    const Node* const node = order[place];
    if (waiting_for[place] == 0)
      ready.emplace(is_update(node) || is_branch(node) || std::holds_alternative<Iterating>(node->kind), place);
  };
  for (std::size_t place = 0; place < order.size(); ++place) {
    places.emplace(order[place], place);
    for (const Node* dependency : dependencies_of(*order[place])) {
      if (!places.contains(dependency)) continue;
      users[places.at(dependency)].push_back(place);
      ++waiting_for[place];
    }
    offer(place);
  }
  std::vector<const Node*> sorted;
  while (!ready.empty()) {
    const std::size_t place = ready.extract(ready.begin()).value().second;
    sorted.push_back(order[place]);
    for (const std::size_t user : users[place]) {
      --waiting_for[user];
      offer(user);
    }
  }
  return sorted;
}

// Visits users before their operands. A node's path lists the arms that enclose all of its users.
std::unordered_map<const Node*, Arm> find_arms(std::span<const Node* const> order, std::span<const Array> roots) {
  std::unordered_map<const Node*, Arm> arms;
  if (std::ranges::none_of(order, is_branch)) return arms;
  std::unordered_map<const Node*, std::vector<Arm>> paths;
  const auto use = [&](const Node* node, const std::vector<Arm>& path) {
    std::vector<Arm>& own = paths.try_emplace(node, path).first->second;
    own.erase(std::ranges::mismatch(own, path).in1, own.end());
  };
  for (const Array& root : roots) use(&node_of(root), {});
  for (const Node* node : std::views::reverse(order)) {
    const std::vector<Arm>& path = paths.at(node);
    // Data may become an input, which cannot be in a region.
    if (!path.empty() && !std::holds_alternative<Data>(node->kind)) arms.emplace(node, path.back());
    const std::size_t results = is_branch(node) ? node->operands.size() / 2 : 0;
    for (std::size_t k = 0; const Node* dependency : dependencies_of(*node)) {
      std::vector<Arm> inner = path;
      if (k > 0 && k <= 2 * results) inner.emplace_back(node, (k - 1) / results);
      use(dependency, inner);
      ++k;
    }
  }
  return arms;
}

}  // namespace weft::lazy
