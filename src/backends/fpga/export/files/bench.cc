// The test bench: a board's driver for Verilator's model of the design, under the host library. It runs the sample at
// full speed and with random stalls, and compares the outputs' bits with those of Weft's interpreter.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

#include "Design.h"
#include "sample.h"
#include "verilated.h"

namespace {

class Board {
 public:
  // Registers start with random bits, as they may on a chip.
  explicit Board(uint64_t most_cycles) : most_cycles_(most_cycles) {
    d.aresetn = d.s_axi_awvalid = d.s_axi_wvalid = d.s_axi_bready = d.s_axi_arvalid = d.s_axi_rready = 0;
    d.s_axis_host_tvalid = d.m_axis_host_tready = 0;
    for (int cycle = 0; cycle < 8; ++cycle) tick();
    d.aresetn = 1;
  }

  weft_board driver() {
    return {this,
            [](void* self, uint32_t address, uint32_t value) { static_cast<Board*>(self)->write(address, value); },
            [](void* self, uint32_t address) { return static_cast<Board*>(self)->read(address); },
            [](void* self, const void* bytes, size_t count) {
              return static_cast<Board*>(self)->send(static_cast<const char*>(bytes), count);
            },
            [](void* self, void* bytes, size_t count) {
              return static_cast<Board*>(self)->receive(static_cast<char*>(bytes), count);
            },
            [](void* self) { return static_cast<Board*>(self)->wait(); }};
  }

  uint64_t cycles = 0;
  uint64_t bytes = 0;
  unsigned stall_percent = 0;

 private:
  void tick() {
    for (const int level : {0, 1}) {
      d.aclk = level;
      d.eval();
    }
    ++cycles;
  }

  void handshake(CData& own, const CData& other) {
    for (own = 1; !other;) tick();
    tick();
    own = 0;
  }

  void stall() {
    while (random_() % 100 < stall_percent) tick();
  }

  void write(uint32_t address, uint32_t value) {
    d.s_axi_awaddr = address;
    d.s_axi_wdata = value;
    d.s_axi_wstrb = 0xf;
    d.s_axi_wvalid = 1;
    handshake(d.s_axi_awvalid, d.s_axi_awready);
    d.s_axi_wvalid = 0;
    handshake(d.s_axi_bready, d.s_axi_bvalid);
    bytes += 4;
  }

  uint32_t read(uint32_t address) {
    d.s_axi_araddr = address;
    handshake(d.s_axi_arvalid, d.s_axi_arready);
    handshake(d.s_axi_rready, d.s_axi_rvalid);
    bytes += 4;
    return d.s_axi_rdata;
  }

  int send(const char* from, size_t count) {
    for (size_t at = 0; at < count; at += 8, bytes += 8) {
      stall();
      std::memcpy(&d.s_axis_host_tdata, from + at, std::min<size_t>(8, count - at));
      handshake(d.s_axis_host_tvalid, d.s_axis_host_tready);
    }
    return 0;
  }

  int receive(char* to, size_t count) {
    for (size_t at = 0; at < count; at += 8, bytes += 8) {
      stall();
      while (!d.m_axis_host_tvalid) tick();
      if (d.m_axis_host_tlast != (at + 8 >= count)) return 1;
      std::memcpy(to + at, &d.m_axis_host_tdata, std::min<size_t>(8, count - at));
      handshake(d.m_axis_host_tready, d.m_axis_host_tvalid);
    }
    return 0;
  }

  int wait() {
    while (!d.irq && cycles < most_cycles_) tick();
    return !d.irq;
  }

  Design d;
  uint64_t most_cycles_;
  std::minstd_rand random_;
};

template <class Real>
bool is_nan(const char* element) {
  Real real;
  std::memcpy(&real, element, sizeof real);
  return real != real;
}

// The sign and the payload of a NaN are not defined.
bool agrees(const weft_array& found, const expected_output& expected) {
  size_t count = 1;
  for (int axis = 0; axis < expected.rank; ++axis) count *= expected.array.extents[axis];
  if (!std::equal(found.extents, found.extents + expected.rank, expected.array.extents))
    return std::printf("%s has the wrong shape\n", expected.name), false;
  const size_t size = expected.type.size;
  const auto is_any_nan = [&](const char* at) {
    return expected.type.kind == 'f' && (size == 4 ? is_nan<float>(at) : is_nan<double>(at));
  };
  for (size_t k = 0; k < count; ++k) {
    const char* const a = static_cast<const char*>(found.data) + k * size;
    const char* const b = static_cast<const char*>(expected.array.data) + k * size;
    if (std::memcmp(a, b, size) != 0 && !(is_any_nan(a) && is_any_nan(b)))
      return std::printf("%s: element %zu differs\n", expected.name, k), false;
  }
  return true;
}

}  // namespace

// The argument, if there is one, is the limit of cycles.
int main(int count, char** words) {
  Verilated::randReset(2);
  auto* const board = new Board(count > 1 ? std::strtoull(words[1], nullptr, 10) : 1'000'000'000);
  const weft_board driver = board->driver();
  bool passes = true;
  for (const unsigned percent : {0, 50}) {
    board->cycles = board->bytes = 0;
    board->stall_percent = percent;
    weft_array outputs[output_count];
    char error[256];
    if (weft_run(design, &driver, parameters, parameter_count, inputs, outputs, error) != 0) {
      std::printf("%s\nFAIL\n", error);
      return 1;
    }
    std::printf("%llu cycles%s, and %llu bytes over the bus\n", static_cast<unsigned long long>(board->cycles),
                percent > 0 ? " with random stalls" : "", static_cast<unsigned long long>(board->bytes));
    for (int k = 0; k < output_count; ++k) {
      passes = agrees(outputs[k], expected_outputs[k]) && passes;
      std::free(outputs[k].data);
    }
  }
  std::puts(passes ? "PASS" : "FAIL");
  return passes ? 0 : 1;
}
