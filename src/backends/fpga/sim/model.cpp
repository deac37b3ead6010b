#include "backends/fpga/sim/model.hpp"

#include <cstring>

namespace weft::fpga {

Model::Model(const Simulator& simulator) : evaluate_(simulator.evaluate), state_(nullptr, simulator.destroy) {
  constexpr int reset_cycles = 8;
  const std::vector<Port>& ports = simulator.ports;
  std::vector<void*> addresses(ports.size());
  state_.reset(simulator.create(addresses.data()));
  for (std::size_t k = 0; k < ports.size(); ++k) {
    pins_.emplace(ports[k].name, addresses[k]);
    if (ports[k].is_input) std::memset(addresses[k], 0, (ports[k].width + 7) / 8);
  }
  clock_ = &pin("aclk");
  for (int cycle = 0; cycle < reset_cycles; ++cycle) tick();
  pin("aresetn") = 1;
}

void Model::tick() {
  for (const int level : {0, 1}) {
    *clock_ = level;
    evaluate_(state_.get());
  }
}

}  // namespace weft::fpga
