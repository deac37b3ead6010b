// The simulated FPGA, beside the reference.
#pragma once

#include <sstream>

#include "backends/fpga/sim/boards.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/scratch.hpp"

namespace weft::testing {

struct Bench {
  int lanes = 1;
  int stalls = 0;  // In percent.
  int depth = 4096;
  int ring = 1;
  std::string links = "32:64";
  bool logs = true;  // Which stops the design after each core, and adds to the totals.
};

inline std::ostream& operator<<(std::ostream& stream, const Bench& bench) {
  return stream << "lanes" << bench.lanes << "_stalls" << bench.stalls;
}

/// One launch of a core.
struct Launch {
  std::int64_t elements = 0;
  std::int64_t passes = 0;
  std::int64_t cycles = 0;
};

using fpga::Totals;

class Simulation {
 public:
  explicit Simulation(const Bench& bench = {}) : device_(open(bench)) {}

  const Device& device() const { return device_; }

  /// The one that has taken the most cycles since the last call.
  Launch longest_launch() const {
    Launch longest;
    std::istringstream lines(scratch_->read("log"));
    std::string word;
    for (Launch each; lines >> word >> word >> each.elements >> word >> each.passes >> word >> each.cycles;) {
      if (each.cycles > longest.cycles) longest = each;
    }
    scratch_->write("log", "");
    return longest;
  }

  Totals latest_totals() const {
    Totals totals;
    std::istringstream lines(scratch_->read("totals"));
    for (std::string word; lines >> word >> totals.cycles >> word >> totals.bus_bytes >> word >> totals.link_bytes;)
      continue;
    return totals;
  }

 private:
  // The limit of cycles ends a test whose design hangs.
  Device open(const Bench& bench) const {
    const Variables variables({{"WEFT_FPGA_LANES", std::to_string(bench.lanes)},
                               {"WEFT_FPGA_STALLS", std::to_string(bench.stalls)},
                               {"WEFT_FPGA_DEPTH", std::to_string(bench.depth)},
                               {"WEFT_FPGA_MEMORY", "1000000"},
                               {"WEFT_FPGA_CYCLES", "20000000"},
                               {"WEFT_FPGA_LINKS", bench.links},
                               {"WEFT_FPGA_LOG", bench.logs ? (*scratch_ / "log").string() : ""},
                               {"WEFT_FPGA_TOTALS", *scratch_ / "totals"}});
    std::string name = bench.ring > 1 ? "fpga-sim:0" : "fpga-sim";
    for (int k = 1; k < bench.ring; ++k) name += ",fpga-sim:" + std::to_string(k);
    return Device(name);
  }

  std::shared_ptr<const Scratch> scratch_ = std::make_shared<Scratch>();
  Device device_;
};

/// A program, compiled for both.
class Pair {
 public:
  Pair(const Program& program, const Simulation& simulation)
      : simulation_(simulation),
        reference_(compile(program, Device("reference"))),
        simulated_(compile(program, simulation.device())) {}

  const Executable& simulated() const { return simulated_; }

  /// With no tolerance, to the bit. Otherwise it is a part of the largest magnitude.
  void expect_agreement(const std::vector<Argument>& arguments, double tolerance = 0) const {
    const Results got = simulated_.run(arguments);
    for (const auto& [name, wanted] : reference_.run(arguments).outputs) {
      if (tolerance == 0 || wanted.size() == 0) {
        EXPECT_TRUE(same_bits(got[name], wanted)) << name;
        continue;
      }
      const Array error = max(abs(array(got[name]) - array(wanted))) / max(abs(array(wanted)));
      EXPECT_LE(eval(cast(error, DType::float64), Device("reference")).values<double>()[0], tolerance) << name;
    }
  }

 private:
  Simulation simulation_;  // It keeps the log's folder.
  Executable reference_;
  Executable simulated_;
};

/// Its outputs are named by their places.
inline Program program_of(const std::vector<Array>& inputs, const std::vector<Array>& results) {
  std::vector<std::pair<std::string, Array>> outputs;
  for (const Array& result : results) outputs.emplace_back("result " + std::to_string(outputs.size()), result);
  return {inputs, outputs};
}

inline Extent extent_named(const std::string& name, std::int64_t usual) { return Extent(parameter(name, usual)); }

inline Program nbody_program() {
  const Array bodies = input("bodies", DType::float32, {"N", 7});
  return program_of({bodies}, {library::nbody(bodies, extent_named("steps", 1), 0.01, parameter("softening", 0.01))});
}

inline Program heat_program() {
  const Array start = input("u", DType::float32, {"H", "W"});
  const auto step = [](const std::vector<Array>& state) {
    const Array& u = state[0];
    const auto beside = [&](int axis, Edge edge) { return shift(u, 1, axis, edge) + shift(u, -1, axis, edge); };
    return std::vector{u + 0.2F * (beside(0, Edge::wrap) + beside(1, Edge::clamp) - 4 * u)};
  };
  return program_of({start}, iterate(extent_named("steps", 5), {start}, step));
}

inline Program match_program() {
  const Array events = input("events", DType::int32, {"E", "A"});
  const Array predicates = input("predicates", DType::int32, {"P", 4});
  return program_of({events, predicates}, {library::match(events, predicates)});
}

}  // namespace weft::testing
