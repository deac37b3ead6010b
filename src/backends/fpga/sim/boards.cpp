#include "backends/fpga/sim/boards.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"

namespace weft::fpga {
namespace {

constexpr std::size_t beat_bytes = 8;

}  // namespace

Boards::Stream::Stream(const Model& model, const std::string& name)
    : data(&model.pin<std::byte>(name + "_tdata")),
      valid(model.pin(name + "_tvalid")),
      ready(model.pin(name + "_tready")) {}

Boards::Boards(const Simulator& simulator, const Settings& settings) : settings_(settings), stalls_(settings.stalls) {
  while (std::ssize(models_) < settings.chip.ring) models_.emplace_back(simulator);
  const auto join = [&](Link link, const Model& sender, const std::string& out, const Model& receiver,
                        const std::string& in) {
    wires_.push_back({link, {sender, out}, {receiver, in}, receiver.pin(in + "_credit"), sender.pin(out + "_credit")});
    word_bytes_ = std::ranges::find(simulator.ports, out + "_tdata", &Port::name)->width / 8;
  };
  for (std::size_t k = 0; k < settings.links.size(); ++k) {
    const Model& next = models_[(k + 1) % size()];
    join(settings.links[k], models_[k], "m_axis_next", next, "s_axis_previous");
    join(settings.links[k], next, "m_axis_previous", models_[k], "s_axis_next");
  }
}

void Boards::begin(std::stop_token stop) {
  stop_ = std::move(stop);
  wait();
  totals_ = {};
}

// No output depends on an input within a cycle, so the pins show what the next edge will transfer.
void Boards::tick() {
  if (stop_.stop_requested()) throw Cancelled();
  if (++totals_.cycles > settings_.max_cycles)
    fail("the FPGA has not ended after {} cycles; look for a loop that never does, or raise WEFT_FPGA_CYCLES",
         settings_.max_cycles);
  ++now_;
  for (Wire& wire : wires_) advance(wire);
  for (Model& model : models_) model.tick();
}

// A stall holds up the sender, the delivery, or a credit.
void Boards::advance(Wire& wire) {
  wire.from.ready = now_ >= wire.free_from && !stalls_(random_) ? 1 : 0;
  if (wire.from.valid != 0 && wire.from.ready != 0) {
    wire.free_from = now_ + (static_cast<std::int64_t>(8 * word_bytes_) + wire.link.width - 1) / wire.link.width;
    std::memcpy(&wire.words.emplace_back(wire.free_from + wire.link.latency - 1, 0).second, wire.from.data,
                word_bytes_);
    totals_.link_bytes += static_cast<std::int64_t>(word_bytes_);
  }
  wire.to.valid = !wire.words.empty() && wire.words.front().first <= now_ && !stalls_(random_) ? 1 : 0;
  const std::uint64_t word = wire.to.valid != 0 ? wire.words.front().second : random_();
  std::memcpy(wire.to.data, &word, word_bytes_);
  if (wire.to.valid != 0 && wire.to.ready != 0) wire.words.pop_front();

  if (wire.credit_sent != 0) wire.credits.push_back(now_ + wire.link.latency);
  wire.credit_received = !wire.credits.empty() && wire.credits.front() <= now_ && !stalls_(random_) ? 1 : 0;
  if (wire.credit_received != 0) wire.credits.pop_front();
}

void Boards::wait() {
  for (const Model& model : models_) {
    for (const std::uint8_t& is_waiting = model.pin("irq"); is_waiting == 0;) tick();
  }
}

void Boards::handshake(Model& model, const std::string& own, const std::string& other) {
  model.pin(own) = 1;
  while (model.pin(other) == 0) tick();
  tick();
  model.pin(own) = 0;
}

void Boards::write(std::size_t board, std::uint32_t address, std::uint32_t value) {
  Model& model = models_[board];
  model.pin<std::uint32_t>("s_axi_awaddr") = address;
  model.pin<std::uint32_t>("s_axi_wdata") = value;
  model.pin("s_axi_wstrb") = 0xf;
  model.pin("s_axi_wvalid") = 1;
  handshake(model, "s_axi_awvalid", "s_axi_awready");
  model.pin("s_axi_wvalid") = 0;
  handshake(model, "s_axi_bready", "s_axi_bvalid");
  if (model.pin("s_axi_bresp") != 0) bug("an FPGA refuses a write to {:#x}", address);
  totals_.bus_bytes += sizeof value;
}

std::uint32_t Boards::read(std::size_t board, std::uint32_t address) {
  Model& model = models_[board];
  model.pin<std::uint32_t>("s_axi_araddr") = address;
  handshake(model, "s_axi_arvalid", "s_axi_arready");
  handshake(model, "s_axi_rready", "s_axi_rvalid");
  totals_.bus_bytes += sizeof(std::uint32_t);
  return model.pin<std::uint32_t>("s_axi_rdata");
}

// A beat that is offered stays until it is taken. Between beats the data is noise, which the design must not use.
void Boards::stream_in(std::span<const std::byte> bytes) {
  std::vector<Stream> streams;
  for (const Model& model : models_) streams.emplace_back(model, "s_axis_host");
  std::vector<std::size_t> sent(size());
  for (std::vector<bool> moves(size()); std::ranges::min(sent) < bytes.size();) {
    for (std::size_t k = 0; k < size(); ++k) {
      if (streams[k].valid == 0 && sent[k] < bytes.size()) {
        std::memset(streams[k].data, static_cast<int>(random_()), beat_bytes);
        streams[k].valid = stalls_(random_) ? 0 : 1;
        if (streams[k].valid != 0)
          std::memcpy(streams[k].data, &bytes[sent[k]], std::min(beat_bytes, bytes.size() - sent[k]));
      }
      moves[k] = streams[k].valid != 0 && streams[k].ready != 0;
    }
    tick();
    for (std::size_t k = 0; k < size(); ++k) {
      if (!moves[k]) continue;
      streams[k].valid = 0;
      sent[k] += beat_bytes;
      totals_.bus_bytes += beat_bytes;
    }
  }
}

void Boards::stream_out(std::span<std::byte> bytes) {
  const Stream stream(models_[0], "m_axis_host");
  const std::uint8_t& is_last = models_[0].pin("m_axis_host_tlast");
  for (; !bytes.empty(); tick()) {
    stream.ready = stalls_(random_) ? 0 : 1;
    if (stream.valid == 0 || stream.ready == 0) continue;
    const std::size_t count = std::min(beat_bytes, bytes.size());
    std::memcpy(bytes.data(), stream.data, count);
    bytes = bytes.subspan(count);
    totals_.bus_bytes += beat_bytes;
    if ((is_last != 0) != bytes.empty()) bug("an FPGA marks the wrong beat as its last");
  }
  stream.ready = 0;
}

}  // namespace weft::fpga
