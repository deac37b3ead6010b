// Simulated FPGAs on one clock, with the wires between them and a host's bus to each.
#pragma once

#include <deque>
#include <random>
#include <span>
#include <stop_token>

#include "backends/fpga/design/settings.hpp"
#include "backends/fpga/sim/model.hpp"

namespace weft::fpga {

/// Of the run so far.
struct Totals {
  std::int64_t cycles = 0;
  std::int64_t bus_bytes = 0;
  std::int64_t link_bytes = 0;
};

/// Not thread-safe. Each call lets as many cycles pass as it needs. It throws Cancelled after a stop, and RunError at
/// the limit of cycles; the boards are then of no further use.
class Boards {
 public:
  /// Both must outlive it.
  Boards(const Simulator& simulator, const Settings& settings);

  std::size_t size() const { return models_.size(); }
  /// Starts the totals afresh.
  void begin(std::stop_token stop);
  const Totals& totals() const { return totals_; }

  /// Until every one has raised its interrupt.
  void wait();
  void write(std::size_t board, std::uint32_t address, std::uint32_t value);
  std::uint32_t read(std::size_t board, std::uint32_t address);
  /// To all of them at once, and from the first.
  void stream_in(std::span<const std::byte> bytes);
  void stream_out(std::span<std::byte> bytes);

 private:
  struct Stream {
    Stream(const Model& model, const std::string& name);

    std::byte* data;
    std::uint8_t& valid;
    std::uint8_t& ready;
  };

  // One direction of a link.
  struct Wire {
    Link link;
    Stream from;
    Stream to;
    std::uint8_t& credit_sent;
    std::uint8_t& credit_received;
    std::deque<std::pair<std::int64_t, std::uint64_t>> words{};  // Each with the cycle of its arrival.
    std::deque<std::int64_t> credits{};
    std::int64_t free_from = 0;
  };

  void tick();
  void advance(Wire& wire);
  void handshake(Model& model, const std::string& own, const std::string& other);

  const Settings& settings_;
  std::deque<Model> models_;
  std::deque<Wire> wires_;
  std::size_t word_bytes_ = 0;  // On the links.
  std::stop_token stop_;
  Totals totals_;
  std::int64_t now_ = 0;
  std::minstd_rand random_;
  std::bernoulli_distribution stalls_;
};

}  // namespace weft::fpga
