// The reference device: each definition stored whole, one element at a time, on one thread.
// It is slow so that it can be plainly right.
#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <numeric>

#include "backends/reference/reductions.hpp"
#include "base/errors.hpp"
#include "base/memory.hpp"
#include "runtime/device.hpp"

namespace weft::reference {
namespace {

using ir::Bits;
using ir::Op;

std::int64_t product(const ir::Point& extents, std::size_t first, std::size_t end) {
  return element_count(DType::uint8, std::span(extents).subspan(first, end - first));
}

using Complex = std::complex<long double>;

// The transform of every `stride`th element. It splits by the length's least factor, and is the plain sum for a prime.
// `roots` holds a whole turn, in as many steps as the row has elements.
std::vector<Complex> transform(const Complex* first, std::size_t stride, std::span<const Complex> roots) {
  const std::size_t length = roots.size() / stride;
  if (length == 1) return {*first};
  std::size_t factor = 2;
  while (length % factor != 0) ++factor;
  std::vector<Complex> result(length);
  for (std::size_t j = 0; j < factor; ++j) {
    const std::vector<Complex> part = transform(first + j * stride, stride * factor, roots);
    for (std::size_t k = 0; k < length; ++k) result[k] += part[k % part.size()] * roots[j * k % length * stride];
  }
  return result;
}

class KernelRunner {
 public:
  KernelRunner(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame)
      : program_(program), kernel_(kernel), frame_(frame) {}

  void operator()(std::monostate /*no collective*/) const {
    for_each_element([&](std::int64_t flat, std::span<const Bits> values) {
      for (std::size_t k = 0; k < values.size(); ++k) write(k, flat, values[k]);
    });
  }

  void operator()(const ir::Reduce& reduce) const {
    const auto& [type, shape] = program_[reduce.source];
    const ir::Point extents = ir::evaluate_shape(program_.graph, shape, frame_);
    const std::int64_t length = product(extents, reduce.first_axis, reduce.end_axis);
    const std::int64_t inner = product(extents, reduce.end_axis, shape.size());
    std::vector<std::vector<Bits>> rows(product(extents, 0, reduce.first_axis) * inner);
    for_each_element([&](std::int64_t flat, std::span<const Bits> values) {
      rows[flat / inner / length * inner + flat % inner].push_back(values[0]);
    });
    const ir::Leaves leaves = ir::leaves_of(program_, reduce, extents);
    const auto outer = std::span(extents).subspan(reduce.first_axis, leaves.axis - reduce.first_axis);
    for (std::int64_t k = 0; const std::vector<Bits>& row : rows)
      write(0, k++, reduce_row(reduce.kind, type, row, outer, leaves));
  }

  void operator()(const ir::NthElement& nth) const {
    const ir::ArrayType& source = program_[nth.source];
    const ir::StoredArray& elements = frame_[nth.source];
    const std::int64_t length = elements.extents.at(source.shape.size() - 1);
    const std::int64_t rank = ir::evaluate_size(program_.graph, nth.rank, frame_);
    std::vector<Bits> row(length);
    for (std::int64_t r = 0; r < product(elements.extents, 0, source.shape.size() - 1); ++r) {
      for (std::int64_t k = 0; k < length; ++k) row[k] = ir::read_element(source.type, elements.data, r * length + k);
      const auto nan = std::ranges::find_if(row, [&](Bits value) { return is_nan(source.type, value); });
      if (nan == row.end())
        std::ranges::sort(row, [&](Bits a, Bits b) { return ir::evaluate(Op::lt, source.type, a, b) != 0; });
      for (const std::int64_t k : {0, 1}) {
        write(k, r, nan != row.end() ? *nan : row.empty() ? 0 : row[std::clamp(rank, -k, length - 1 - k) + k]);
      }
    }
  }

  void operator()(const ir::Scan& scan) const {
    const std::size_t rank = program_[scan.source].shape.size();
    const ir::Point& extents = frame_[scan.source].extents;
    const std::int64_t length = extents.at(scan.axis);
    const std::int64_t inner = product(extents, scan.axis + 1, rank);
    const std::int64_t segment = std::max<std::int64_t>(ir::evaluate_size(program_.graph, scan.segment, frame_), 1);
    for (std::int64_t line = 0; line < product(extents, 0, scan.axis) * inner; ++line) {
      for (std::int64_t first = 0; first < length; first += segment) {
        const std::int64_t count = std::min(segment, length - first);
        const auto flat = [&](std::int64_t k) {
          return (line / inner * length + first + (scan.backwards ? count - 1 - k : k)) * inner + line % inner;
        };
        std::vector<Bits> row(count);
        for (std::int64_t k = 0; k < count; ++k) row[k] = read(scan.source, flat(k));
        scan_row(scan.kind, program_[scan.source].type, row,
                 ir::is_innermost(program_.graph, program_[scan.source].shape, scan.axis + 1));
        for (std::int64_t k = 0; k < count; ++k) write(0, flat(k), row[k]);
      }
    }
  }

  void operator()(const ir::Sort& sort) const {
    const std::size_t last = program_[sort.source].shape.size() - 1;
    const ir::Point& extents = frame_[sort.source].extents;
    for (std::int64_t first = 0; first < product(extents, 0, last + 1); first += extents.at(last))
      sort_row(sort, first, extents.at(last));
  }

  void operator()(const ir::Segmented& segmented) const {
    using enum ir::Segmented::Action;
    const DType type = program_[segmented.source].type;
    const std::int64_t results = frame_[kernel_.results[0]].extents[0];
    const std::int64_t length = segmented.action == reduce ? frame_[segmented.source].extents[0] : results;
    for (std::int64_t s = 0; s + 1 < frame_[segmented.offsets].extents[0]; ++s) {
      const auto begin = ir::from_bits<std::int64_t>(read(segmented.offsets, s));
      const auto end = ir::from_bits<std::int64_t>(read(segmented.offsets, s + 1));
      if (begin < 0 || end < begin || end > length)
        refuse("the program has a segment from {} to {} of {}", begin, end, length);
      std::vector<Bits> row;
      for (std::int64_t k = begin; k < end; ++k)
        row.push_back(segmented.action == owners ? s : read(segmented.source, k));
      if (segmented.action == reduce) {
        const ir::Leaves whole{0, 1, std::max<std::int64_t>(end - begin, 1), ir::row_lanes};
        if (s < results) write(0, s, reduce_row(segmented.kind, type, row, {}, whole));
      } else if (segmented.action == sort || segmented.action == order) {
        sort_row({segmented.source, segmented.action == order}, begin, end - begin);
      } else {
        if (segmented.action == scan) scan_one_by_one(segmented.kind, type, row);
        for (std::int64_t k = begin; k < end; ++k) write(0, k, row[k - begin]);
      }
    }
  }

  void operator()(const ir::Scatter& scatter) const {
    std::vector<Accumulator> bins(frame_[scatter.base].extents[0], {scatter.kind, program_[scatter.base].type});
    for (std::int64_t k = 0; k < std::ssize(bins); ++k) bins[k].add(read(scatter.base, k));
    for (std::int64_t k = 0; k < frame_[scatter.values].extents[0]; ++k) {
      if (const Bits bin = read(scatter.positions, k); bin < bins.size()) bins[bin].add(read(scatter.values, k));
    }
    for (std::int64_t k = 0; k < std::ssize(bins); ++k) write(0, k, bins[k].result());
  }

  void operator()(const ir::Update& update) const {
    const ir::Point& extents = frame_[update.values].extents;
    const std::size_t rank = update.start.size();
    for (std::int64_t k = 0; k < product(extents, 0, rank); ++k) {
      std::int64_t flat = 0;
      for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::int64_t extent = frame_[kernel_.results[0]].extents.at(axis);
        const std::int64_t at = ir::evaluate_size(program_.graph, update.start[axis], frame_) +
                                update.step[axis] * (k / product(extents, axis + 1, rank) % extents.at(axis));
        if (at < 0 || at >= extent) refuse("the program writes position {} of an axis of extent {}", at, extent);
        flat = flat * extent + at;
      }
      write(0, flat, read(update.values, k));
    }
  }

  void operator()(const ir::UpdateAt& update) const {
    const std::int64_t count = product(frame_[kernel_.results[0]].extents, 0, program_[update.base].shape.size());
    for (std::int64_t k = 0; k < frame_[update.values].extents[0]; ++k) {
      const auto at = ir::from_bits<std::int64_t>(read(update.positions, k));
      if (at >= 0 && at < count) write(0, at, read(update.values, k));
    }
  }

  void operator()(const ir::Compact& compact) const {
    std::int64_t found = 0;
    for (std::int64_t k = 0; k < frame_[compact.mask].extents[0] && found < frame_[kernel_.results[0]].extents[0];
         ++k) {
      if (read(compact.mask, k) != 0) write(0, found++, ir::to_bits(k));
    }
  }

  void operator()(const ir::Fourier& fourier) const {
    const auto& [type, shape] = program_[fourier.source];
    const ir::Point& extents = frame_[fourier.source].extents;
    const std::int64_t length = extents.at(shape.size() - 2);
    std::vector<Complex> roots;
    for (std::int64_t k = 0; k < length; ++k)
      roots.push_back(std::polar(1.0L, (fourier.inverse ? 2 : -2) * std::numbers::pi_v<long double> * k / length));
    for (std::int64_t first = 0; first < product(extents, 0, shape.size()); first += 2 * length) {
      std::vector<Complex> row(length);
      const auto parts = [&] { return std::span(reinterpret_cast<long double*>(row.data()), 2 * length); };
      for (std::int64_t k = first; long double& part : parts())
        part = ir::from_bits<double>(ir::convert(read(fourier.source, k++), type, DType::float64));
      row = transform(row.data(), 1, roots);
      for (std::int64_t k = first; const long double part : parts()) {
        const auto scaled = static_cast<double>(fourier.inverse ? part / length : part);
        write(0, k++, ir::convert(ir::to_bits(scaled), DType::float64, type));
      }
    }
  }

  void operator()(const ir::Contract& /*contract*/) const { bug("the reference device is given a contraction"); }
  void operator()(const ir::Native& /*native*/) const { bug("the reference device is given OpenCL C"); }

 private:
  void sort_row(const ir::Sort& sort, std::int64_t first, std::int64_t length) const {
    const DType type = program_[sort.source].type;
    const auto element = [&](std::int64_t k) { return read(sort.source, first + k); };
    const auto before = [&](Bits a, Bits b) {
      return ir::evaluate(Op::lt, type, a, b) != 0 || (is_nan(type, b) && !is_nan(type, a));
    };
    std::vector<std::int64_t> order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, before, element);
    for (std::int64_t k = 0; k < length; ++k)
      write(0, first + k, sort.gives_positions ? ir::to_bits(order[k]) : element(order[k]));
  }

  Bits read(ir::ArrayId array, std::int64_t flat) const {
    return ir::read_element(program_[array].type, frame_[array].data, flat);
  }

  // In row-major order.
  void for_each_element(const std::function<void(std::int64_t, std::span<const Bits>)>& visit) const {
    const compiler::Stage& stage = kernel_.stages.back();
    const ir::Interpreter interpreter(program_.graph, stage.values);
    const ir::Point extents = ir::evaluate_shape(program_.graph, stage.shape, frame_);
    const std::int64_t count = product(extents, 0, stage.shape.size());
    std::vector<Bits> registers;
    ir::Point position{};
    for (std::int64_t flat = 0; flat < count; ++flat) {
      visit(flat, interpreter.run(frame_, position, registers));
      for (std::size_t axis = stage.shape.size(); axis-- > 0; position.at(axis) = 0) {
        if (++position.at(axis) < extents.at(axis)) break;
      }
    }
  }

  void write(std::size_t result, std::int64_t flat, Bits value) const {
    const ir::ArrayId array = kernel_.results[result];
    ir::write_element(program_[array].type, frame_[array].data, flat, value);
  }

  const ir::Program& program_;
  const compiler::Kernel& kernel_;
  const ir::Frame& frame_;
};

class Code final : public runtime::HostCode {
 public:
  explicit Code(const compiler::Plan& plan) : plan_(plan) {}

  void launch(std::size_t kernel, const ir::Frame& frame) const override {
    std::visit(KernelRunner(plan_.program, plan_.kernels[kernel], frame), plan_.kernels[kernel].collective);
  }
  std::size_t compiled() const override { return 0; }
  std::optional<std::string> listing(std::string_view /*form*/) const override { return std::nullopt; }

 private:
  const compiler::Plan& plan_;
};

class Device final : public runtime::Device {
 public:
  std::string describe() const override { return "the interpreter that defines the language; slow, on one thread"; }
  compiler::Machine machine() const override {
    return {.effort = compiler::Effort::none, .nests = compiler::Nests::host};
  }
  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override { return std::make_unique<Code>(plan); }
};

}  // namespace
}  // namespace weft::reference

void weft_open_device(const weft::runtime::Request& /*request*/, std::unique_ptr<weft::runtime::Device>& device) {
  device = std::make_unique<weft::reference::Device>();
}
