#include "backends/fpga/sim/bus.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "base/errors.hpp"

namespace weft::fpga {
namespace {

// A core that makes no transfer for this many cycles is taken to be hung.
constexpr int max_idle_cycles = 100'000;

class AxiLite {
 public:
  explicit AxiLite(Model& model) : model_(model) {}

  void write(std::uint32_t address, std::uint32_t value) {
    model_.pin<std::uint16_t>("s_axi_awaddr") = address;
    model_.pin<std::uint32_t>("s_axi_wdata") = value;
    model_.pin("s_axi_wstrb") = 0xf;
    model_.pin("s_axi_wvalid") = 1;
    handshake("s_axi_awvalid", "s_axi_awready");
    model_.pin("s_axi_wvalid") = 0;
    handshake("s_axi_bready", "s_axi_bvalid");
    if (model_.pin("s_axi_bresp") != 0) bug("an FPGA core refuses a write to {:#x}", address);
  }

  std::uint64_t read_wide(std::uint32_t address) { return read(address) + (read(address + 4) << 32); }

 private:
  std::uint64_t read(std::uint32_t address) {
    model_.pin<std::uint16_t>("s_axi_araddr") = address;
    handshake("s_axi_arvalid", "s_axi_arready");
    handshake("s_axi_rready", "s_axi_rvalid");
    return model_.pin<std::uint32_t>("s_axi_rdata");
  }

  void handshake(const std::string& own, const std::string& other) {
    model_.pin(own) = 1;
    for (int waited = 0; model_.pin(other) == 0; model_.tick()) {
      if (++waited > max_idle_cycles) bug("an FPGA core does not raise {}", other);
    }
    model_.tick();
    model_.pin(own) = 0;
  }

  Model& model_;
};

struct Channel {
  Channel(const Model& model, const std::string& name, Beats& contents)
      : data(&model.pin<std::byte>(name + "_tdata")),
        valid(model.pin(name + "_tvalid")),
        ready(model.pin(name + "_tready")),
        beats(contents) {}

  bool is_done() const { return offset == beats.bytes.size(); }

  std::byte* data;
  std::uint8_t& valid;
  std::uint8_t& ready;
  Beats& beats;
  std::size_t offset = 0;
  bool moves = false;  // Whether a beat is transferred in this cycle.
};

class Streams {
 public:
  Streams(Model& model, const Core& core, Traffic& traffic, double stalls)
      : model_(model),
        output_(model, std::string(output_stream), traffic.output),
        last_(model.pin(std::string(output_stream) + "_tlast")),
        stall_(stalls) {
    for (const std::string& name : input_streams(core))
      inputs_.emplace_back(model, name, traffic.inputs[inputs_.size()]);
  }

  void run(bool must_move) {
    for (int idle = 0; !output_.is_done();) {
      idle = cycle() || !must_move ? 0 : idle + 1;
      if (idle > max_idle_cycles) bug("an FPGA core has stopped");
    }
    output_.ready = 0;
    if (!std::ranges::all_of(inputs_, &Channel::is_done)) bug("an FPGA core has left some of its input");
  }

 private:
  // A beat that is offered stays until it is taken. Between beats the data is noise, which the core must not use.
  bool cycle() {
    for (Channel& input : inputs_) {
      if (input.valid == 0 && !input.is_done()) {
        input.valid = stall_(random_) ? 0 : 1;
        std::memcpy(input.data, &input.beats.bytes[input.offset], input.beats.width);
        if (input.valid == 0) std::memset(input.data, static_cast<int>(random_()), input.beats.width);
      }
      input.moves = input.valid != 0 && input.ready != 0;
    }
    output_.ready = stall_(random_) ? 0 : 1;
    output_.moves = output_.valid != 0 && output_.ready != 0;
    if (output_.moves) {
      std::memcpy(&output_.beats.bytes[output_.offset], output_.data, output_.beats.width);
      output_.offset += output_.beats.width;
      if ((last_ != 0) != output_.is_done()) bug("an FPGA core marks the wrong beat as its last");
    }
    model_.tick();
    for (Channel& input : inputs_) {
      if (!input.moves) continue;
      input.offset += input.beats.width;
      input.valid = 0;
    }
    return output_.moves || std::ranges::any_of(inputs_, &Channel::moves);
  }

  Model& model_;
  std::vector<Channel> inputs_;
  Channel output_;
  const std::uint8_t& last_;
  std::minstd_rand random_;
  std::bernoulli_distribution stall_;
};

}  // namespace

Counts drive(Model& model, const Core& core, Traffic& traffic, double stalls) {
  AxiLite lite(model);
  for (std::size_t word = 0; word < traffic.arguments.size(); ++word)
    lite.write(RegisterMap::address_of(word), traffic.arguments[word]);
  lite.write(RegisterMap::control, 1);
  // Hangs are detected only for cores with an input stream and no loops. Others may work for long with no transfer.
  Streams(model, core, traffic, stalls).run(core.timing.slots == 0 && !core.streams.empty());
  return {lite.read_wide(RegisterMap::cycles), lite.read_wide(RegisterMap::passes)};
}

}  // namespace weft::fpga
