// One simulated design, and its pins.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "backends/fpga/sim/verilator.hpp"

namespace weft::fpga {

/// Not thread-safe. The Simulator must outlive it.
class Model {
 public:
  /// It comes out of reset, with every input low.
  explicit Model(const Simulator& simulator);

  /// T is the smallest unsigned type that holds the port, or `std::byte` for its little-endian bytes.
  template <class T = std::uint8_t>
  T& pin(const std::string& name) const {
    return *static_cast<T*>(pins_.at(name));
  }

  /// One clock cycle. No output depends combinationally on an input, so outputs can be read at any time between ticks.
  void tick();

 private:
  void (*evaluate_)(void*);
  std::unique_ptr<void, void (*)(void*)> state_;
  std::map<std::string, void*> pins_;
  std::uint8_t* clock_;
};

}  // namespace weft::fpga
