// Bands and wavefronts against the reference. Tiny caches make small arrays take the ways of large ones.
#include "api/handles.hpp"
#include "backends/random_program.hpp"
#include "runtime/device.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(Schedules, cpu_devices);

class WithTinyCaches final : public runtime::Device {
 public:
  static weft::Device of(const weft::Device& cpu) {
    return api::Handles::with(cpu, std::make_shared<WithTinyCaches>(api::Handles::of(cpu)));
  }

  explicit WithTinyCaches(std::shared_ptr<runtime::Device> real) : real_(std::move(real)) {}

  std::string describe() const override { return real_->describe(); }
  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override { return real_->compile(plan); }
  compiler::Machine machine() const override {
    compiler::Machine machine = real_->machine();
    machine.processor->first_cache = 1 << 10;
    machine.processor->second_cache = 8 << 10;
    machine.processor->last_cache = 32 << 10;
    return machine;
  }

 private:
  std::shared_ptr<runtime::Device> real_;
};

int cases(int usual) { return usual * std::stoi(environment("WEFT_TEST_PROGRAMS").value_or("120")) / 120; }

void expect_agreement(const Program& program, const Device& cpu, const std::vector<Extents>& shapes) {
  const Executable reference = compile(program, Device("reference"));
  const Executable scheduled = compile(program, WithTinyCaches::of(cpu));
  std::mt19937 random(1);
  for (const Extents& extents : shapes) {
    const std::vector<Argument> arguments{{"x", random_buffer(DType::float32, extents, random)}};
    const Results got = scheduled.run(arguments);
    for (const auto& [name, wanted] : reference.run(arguments).outputs)
      ASSERT_TRUE(same_bits(got[name], wanted)) << name << " for " << extents[0] << " rows\n" << scheduled.explain();
  }
}

TEST_P(Schedules, RandomProgramsAgreeWithTheReference) {
  int compared = 0;
  for (int k = 0; k < cases(40) && !HasFatalFailure(); ++k)
    compare_with_reference(GetParam().vector_bits * 200'000 + k, WithTinyCaches::of(device()),
                           {{131, 45}, {300, 0}, {3, 2500}}, compared);
  EXPECT_GT(compared, 2 * cases(40)) << "too many runs ended in an error";
}

TEST_P(Schedules, RowsGoThroughTheirKernelsInBands) {
  const auto per_row = [](const Array& totals) { return expand_dims(totals, -1); };
  for (const Shape& shape : {Shape{"n", "m"}, Shape{"n", 3, "k", "m"}}) {
    const Array x = input("x", DType::float32, shape);
    const Array e = exp(x - per_row(max(x, -1)));
    const Array smooth = e + shift(e, 2, -1, Edge::wrap) * shift(x, 1, 0, Edge::mirror);
    const Array spread = sqrt(mean(square(smooth - per_row(mean(smooth, -1))), -1));
    const Array y = smooth / per_row(spread) + per_row(argmax(smooth, -1));
    const Program program({x},
                          {{"y", y}, {"spread", spread}, {"shifted", y * per_row(shift(spread, 1, 0, Edge::wrap))}});
    EXPECT_THAT(compile(program, device()).explain(), ::testing::HasSubstr("run together"));
    expect_agreement(program, device(),
                     shape.size() == 2 ? std::vector<Extents>{{301, 37}, {1, 37}, {40, 1100}, {3, 9000}, {2000, 1}}
                                       : std::vector<Extents>{{5, 3, 41, 19}, {50, 3, 2, 19}});
  }
}

// One statement of a solver's step. It changes one of two fields, or the clock.
void add_statement(std::vector<Array>& state, std::mt19937& random) {
  const auto below = [&](unsigned count) { return static_cast<int>(random() % count); };
  const Extent n = "n";
  const Extent m = "m";
  Array& target = state[below(2)];
  const Array source = state[below(2)];
  const auto window = [&](const Array& of, int row, int column) {
    return slice(slice(of, 0, row, n - 4 + row), 1, column, m - 2 + column);
  };
  const auto edge = [&] { return static_cast<Edge>(below(4)); };
  const int a = below(5);
  const int b = below(5);
  switch (below(9)) {
    case 0: target = update(target, {2, 1}, (window(source, a, 0) + window(source, b, 2)) / 3 + state[2]); break;
    case 1: target = update(target, {a, 1}, window(target, a, 1) / 2 - window(source, b, 0) / 3); break;
    case 2: target = update(target, {a, 0}, take(source, b)); break;
    case 3: target = update(target, {n - 1, 0}, take(source, below(2) == 0 ? n - 2 : Extent(0))); break;
    case 4: target = update(target, {0, 0}, slice(source, 1, m - 1, m)); break;
    case 5: target = target / 2 + shift(source, a - 2, 0, edge()) / 3; break;
    case 6: {
      const Array staged = shift(source, a - 2, 0, edge()) - target / 3;
      target = (staged + shift(staged, b - 2, 0, edge())) / 4;
      break;
    }
    case 7: state[2] = state[2] + (a == 0 ? gather(source, {n / 2, 1}) : 0.25F); break;
    default: std::swap(state[0], state[1]);
  }
}

TEST_P(Schedules, TheStepsOfATimeLoopAdvanceTogether) {
  const Array x = input("x", DType::float32, {"n", "m"});
  for (int seed = 0; seed < cases(25) && !HasFatalFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<Array> end = for_loop_many(0, 7, {x, flip(x, 0), cast(0, DType::float32)},
                                                 [&](const Extent& /*step*/, std::vector<Array> state) {
                                                   std::mt19937 random(GetParam().vector_bits * 1000 + seed);
                                                   for (int k = 0; k < 2 + seed % 5; ++k) add_statement(state, random);
                                                   return state;
                                                 });
    expect_agreement(Program({x}, {{"u", end[0] * end[2]}, {"v", end[1]}}), device(), {{403, 21}, {67, 150}});
  }
}

}  // namespace
}  // namespace weft::testing
