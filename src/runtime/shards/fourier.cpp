#include "runtime/shards/fourier.hpp"

#include <cmath>
#include <numbers>

#include "compiler/planner.hpp"
#include "runtime/shards/launcher.hpp"

namespace weft::runtime {
namespace {

using ir::Expr;
using ir::Op;

// A rank needs room for the row, its transform, and as much again for scratch.
constexpr double copies_of_row = 4;

// The greatest factor up to the square root.
std::int64_t rows_of_matrix(std::int64_t length) {
  auto rows = static_cast<std::int64_t>(std::sqrt(static_cast<double>(length)));
  while (length % rows != 0) --rows;
  return rows;
}

// With j = j1 * columns + j2 and k = k1 + rows * k2, X[k] is the transform over j2 of w^(j2 * k1) times the transform
// over j1 of x[j].
class FourSteps {
 public:
  FourSteps(DType type, const Extents& extents, bool inverse) : type_(type), inverse_(inverse) {
    for (const std::int64_t extent : std::span(extents).first(extents.size() - 2))
      outer_.push_back(graph_.integer(extent));
    const std::int64_t length = extents[outer_.size()];
    const Expr rows = graph_.integer(rows_of_matrix(length));
    const Expr columns = graph_.integer(length / rows_of_matrix(length));
    const Expr i = graph_.index(outer_.size());
    const Expr j = graph_.index(outer_.size() + 1);

    ir::ArrayId x =
        program.define(ir::Input{.name = "x", .is_donated = true}, {type}, shape({graph_.integer(length)}))[0];
    x = moved(x, {rows, columns}, {graph_.add(graph_.mul(i, columns), j)});
    x = transformed(moved(x, {columns, rows}, {j, i}));
    const double turn = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
    const Expr angle = graph_.mul(graph_.cast(graph_.mul(i, j), DType::float64), graph_.number(DType::float64, turn));
    x = transformed(program.define_map({rotated(x, {j, i}, angle)}, shape({rows, columns}))[0]);
    x = moved(x, {columns, rows}, {j, i});
    add_output(program, moved(x, {graph_.integer(length)},
                              {graph_.apply(Op::div, {i, rows}), graph_.apply(Op::rem, {i, rows})}));
  }

  ir::Program program;

 private:
  ir::Shape shape(const ir::Shape& inner) {
    ir::Shape all = outer_;
    all.insert(all.end(), inner.begin(), inner.end());
    all.push_back(graph_.integer(2));
    return all;
  }

  Expr at(ir::ArrayId array, const std::vector<Expr>& inner, Expr part) {
    std::vector<Expr> position = program.identity(outer_);
    position.insert(position.end(), inner.begin(), inner.end());
    position.push_back(part);
    return program.load(array, position);
  }

  ir::ArrayId moved(ir::ArrayId array, const ir::Shape& inner, const std::vector<Expr>& position) {
    return program.define_map({at(array, position, graph_.index(outer_.size() + inner.size()))}, shape(inner))[0];
  }

  ir::ArrayId transformed(ir::ArrayId array) {
    return program.define(ir::Fourier{array, inverse_}, {type_}, ir::Shape(program[array].shape))[0];
  }

  Expr rotated(ir::ArrayId array, const std::vector<Expr>& position, Expr angle) {
    const Expr real = graph_.cast(at(array, position, graph_.integer(0)), DType::float64);
    const Expr imaginary = graph_.cast(at(array, position, graph_.integer(1)), DType::float64);
    const Expr cosine = graph_.apply(Op::cos, {angle});
    const Expr sine = graph_.apply(Op::sin, {angle});
    return graph_.cast(graph_.select(graph_.apply(Op::eq, {graph_.index(outer_.size() + 2), graph_.integer(0)}),
                                     graph_.sub(graph_.mul(real, cosine), graph_.mul(imaginary, sine)),
                                     graph_.add(graph_.mul(real, sine), graph_.mul(imaginary, cosine))),
                       type_);
  }

  ir::Graph& graph_ = program.graph;
  DType type_;
  bool inverse_;
  ir::Shape outer_;
};

}  // namespace

bool needs_four_steps(DType type, const Extents& extents, const ClusterTraits& traits) {
  const std::int64_t length = extents[extents.size() - 2];
  return copies_of_row * static_cast<double>(2 * length * size_of(type)) > traits.memory &&
         extents.size() < ir::max_rank && rows_of_matrix(length) > 1;
}

// The plan has no fusion, which would join a reshape and a transpose into one read of the whole row.
void transform_across(ShardLaunch& launch, Partitioner& partitioner) {
  const auto& fourier = std::get<ir::Fourier>(launch.kernel.kernel.collective);
  const DType type = launch.program()[fourier.source].type;
  compiler::Plan plan = compiler::make_plan(FourSteps(type, launch.sharding.grid.extents, fourier.inverse).program,
                                            {.effort = compiler::Effort::none});
  std::vector<ShardKernel> kernels = make_shard_kernels(plan);
  ir::Frame frame{.variables = std::vector<ir::Bits>(plan.program.variables.size()),
                  .arrays = std::vector<ir::StoredArray>(plan.program.arrays.size())};
  ShardStore arrays(plan.program, frame, launch.cluster);
  arrays.put(ir::inputs_of(plan.program)[0], {launch.sharding.work, launch.input(0).value_or(Block())});
  Launcher launcher(launch.cluster, partitioner, arrays);
  for (const compiler::Step& step : plan.steps) {
    launcher.launch(kernels[std::get<compiler::Launch>(step.action).kernel]);
    arrays.release(step.last_uses);
  }
  launch.arrays.put(launch.kernel.kernel.results[0], arrays[plan.program.outputs[0].array]);
}

}  // namespace weft::runtime
