#include "backends/gpu/cuda/launcher.hpp"

#include <utility>

namespace weft::cuda {
namespace {

constexpr unsigned max_short_groups = 2048;
constexpr std::size_t min_graph_launches = 4;
constexpr std::size_t max_graph_launches = 48;
constexpr int runs_before_graph = 3;
// A loop of N kernels has up to 2N different batches, since its arrays take turns.
constexpr std::size_t max_batches = 128;

std::vector<void*> addresses_of_arguments(Launch& launch) {
  std::vector<void*> addresses;
  for (std::uint64_t& word : launch.arguments) addresses.push_back(&word);
  return addresses;
}

}  // namespace

void Launcher::add(Launch launch) {
  if (launch.groups > max_short_groups) {
    flush();
    return start(launch);
  }
  gathered_.push_back(std::move(launch));
  if (gathered_.size() == max_graph_launches) flush();
}

void Launcher::flush() {
  std::vector<Launch> launches = std::exchange(gathered_, {});
  if (launches.size() >= min_graph_launches) {
    if (seen_.size() == max_batches && !seen_.contains(launches)) seen_.clear();
    Batch& batch = seen_[launches];
    if (!batch.graph && batch.runs++ >= runs_before_graph) batch.graph = make_graph(launches);
    if (batch.graph) return context_.driver.launch_graph(batch.graph.get(), stream_);
  }
  for (Launch& each : launches) start(each);
}

void Launcher::start(Launch& launch) const {
  context_.driver.launch(launch.function, launch.groups, 1, 1, launch.threads, 1, 1, 0, stream_,
                         addresses_of_arguments(launch).data(), nullptr);
}

std::shared_ptr<void> Launcher::make_graph(std::vector<Launch>& launches) const {
  const Driver& driver = context_.driver;
  Handle handle = nullptr;
  driver.create_graph(&handle, 0);
  const std::shared_ptr<void> graph = context_.own(handle, driver.destroy_graph);
  Handle last = nullptr;
  for (Launch& each : launches) {
    std::vector<void*> arguments = addresses_of_arguments(each);
    const Driver::KernelNode node{each.function, {each.groups, 1, 1}, {each.threads, 1, 1}, 0, arguments.data(),
                                  nullptr};
    Handle before = last;
    driver.add_kernel_node(&last, graph.get(), before != nullptr ? &before : nullptr, before != nullptr ? 1 : 0, &node);
  }
  driver.instantiate_graph(&handle, graph.get(), nullptr, nullptr, 0);
  return context_.own(handle, driver.destroy_instance);
}

}  // namespace weft::cuda
