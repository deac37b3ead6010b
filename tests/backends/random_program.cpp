#include "backends/random_program.hpp"

#include <algorithm>
#include <numeric>

#include "frontends/array/shapes.hpp"
#include "support/buffers.hpp"

namespace weft::testing {
namespace {

// A selection by rank may give either zero.
Array without_negative_zero(const Array& x) { return is_float(x.dtype()) ? x + 0 : x; }

// Finite, and with all their digits in use, so that neither NaN nor a wider total hides the order of a sum.
Array summable(const Array& x) { return is_float(x.dtype()) ? where(isfinite(x), x, 1) / 7 : x; }
Array as_real_terms(const Array& x) { return summable(cast(x, DType::float64)); }

// A scatter adds floats in the device's own order, so it gets small whole numbers.
Array scatterable(const Array& x) { return is_float(x.dtype()) ? cast(cast(x, DType::int8), x.dtype()) : x; }

int long_axes_of(const Array& x) {
  return static_cast<int>(std::ranges::count_if(x.shape(), [](const Extent& extent) { return !extent.known(); }));
}

// The outputs, or the error's message.
std::variant<Results, std::string> outcome(const Executable& executable, const std::vector<Argument>& arguments) {
  try {
    return executable.run(arguments);
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace

void compare_runs(RandomProgram& random, const Executable& reference, const Executable& fused, const Sizes& sizes,
                  int& compared) {
  for (const auto& [n, m] : sizes) {
    const std::vector<Argument> arguments = random.arguments(n, m, n * m < 100 ? 0.2 : 0.002);
    const auto wanted = outcome(reference, arguments);
    const auto got = outcome(fused, arguments);
    ASSERT_EQ(got.index(), wanted.index()) << "seed " << random.seed() << ", n = " << n << ", m = " << m << ": "
                                           << std::get<std::string>(got.index() == 1 ? got : wanted) << "\n"
                                           << fused.explain();
    if (const auto* message = std::get_if<std::string>(&wanted)) {
      ASSERT_EQ(std::get<std::string>(got), *message) << "seed " << random.seed();
      continue;
    }
    for (const auto& [name, buffer] : std::get<Results>(wanted).outputs) {
      ASSERT_TRUE(same_bits(std::get<Results>(got)[name], buffer))
          << "seed " << random.seed() << ", n = " << n << ", m = " << m << ", output " << name << "\n"
          << fused.explain();
    }
    ++compared;
  }
}

void compare_with_reference(unsigned seed, const Device& device, const Sizes& sizes, int& compared) {
  RandomProgram random(seed);
  compare_runs(random, compile(random.program(), Device("reference")),
               compile(Program::load(random.program().save()), device), sizes, compared);
}

RandomProgram::RandomProgram(unsigned seed) : seed_(seed), random_(seed), program_(generate()) {}

std::vector<Argument> RandomProgram::arguments(std::int64_t n, std::int64_t m, double special_rate) {
  std::vector<Argument> arguments;
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    Extents extents;
    for (const int axis : input_axes_[k]) extents.push_back(axis == -1 ? n : axis == -2 ? m : axis);
    arguments.emplace_back("in" + std::to_string(k), random_buffer(inputs_[k].dtype(), extents, random_, special_rate));
  }
  return arguments;
}

DType RandomProgram::any_type() { return below(2) == 0 ? DType::float32 : static_cast<DType>(below(11)); }

Array RandomProgram::recent() {
  const int size = static_cast<int>(pool_.size());
  return pool_[size - 1 - below(below(4) == 0 ? size : std::min(size, 2))];
}

Array RandomProgram::partner_for(const Array& x) {
  const auto fits = [](const Extent& own, const Extent& other) {
    return other.known() == 1 || lazy::surely_equal(own, other);
  };
  for (int attempt = 0; attempt < 8; ++attempt) {
    Array other = recent();
    const Shape& shape = other.shape();
    if (other.rank() <= x.rank() &&
        std::equal(x.shape().rbegin(), x.shape().rbegin() + other.rank(), shape.rbegin(), fits))
      return other;
  }
  return between(0, 3);
}

Program RandomProgram::generate() {
  const std::vector<std::vector<int>> shapes{{-1, -2}, {-1, -2},    {-2},        {-1, -2, 3},
                                             {-2, 4},  {2, -1, -2}, {-1, 1, -2}, {-2, 12}};
  const std::vector<int>& first = shapes[below(static_cast<int>(shapes.size()))];
  input_axes_ = {{-2}, {-1, -2}, first, first};
  for (const std::vector<int>& axes : input_axes_) {
    Shape shape;
    for (const int axis : axes) shape.push_back(axis == -1 ? Extent("n") : axis == -2 ? Extent("m") : Extent(axis));
    inputs_.push_back(input("in" + std::to_string(inputs_.size()), any_type(), shape));
  }
  pool_ = inputs_;
  for (const std::size_t size = pool_.size() + between(3, 14); pool_.size() < size;) {
    try {
      const Array next = step(recent());
      if (next.rank() <= 4 && long_axes_of(next) <= 2) pool_.push_back(next);
    } catch (const InputError&) {
      continue;  // The types do not allow it, as in a shift of floats.
    }
  }
  std::vector<std::pair<std::string, Array>> outputs{{"last", pool_.back()}, {"other", recent()}};
  if (const Array x = pool_.back(); x.rank() > 0)
    outputs.emplace_back("total", sum(as_real_terms(x), below(3) == 0 ? Axes() : Axes(below(x.rank()))));
  return {inputs_, outputs};
}

Array RandomProgram::step(const Array& x) {
  const int kind = x.rank() == 0 ? below(7) : below(26);
  if (kind >= 23) return statements({x, below(2) == 0 ? x : cast(unary(x), x.dtype())}, between(0, 3), 0)[below(2)];
  if (kind < 2) return unary(x);
  if (kind < 7) return binary(x, partner_for(x));
  const int axis = below(x.rank());
  if (kind < 12) return stencil(x, axis);
  if (kind < 17) return view(x, axis);
  if (kind < 19) return reduction(x, axis);
  return kind >= 20 ? collective(x, axis) : below(2) == 0 ? folded(x) : looped(x);
}

Array RandomProgram::collective(const Array& x, int axis) {
  const int radius = below(4) == 0 ? 40 : below(4);
  switch (below(13)) {
    case 0: return cumulative_sum(below(2) == 0 ? summable(x) : as_real_terms(x), axis);
    case 1: return below(2) == 0 ? cumulative_min(x, axis) : cumulative_max(x, axis);
    case 2: return sliding_max(x, radius, axis, any_edge());
    case 3: return sliding_mean(summable(x), radius, axis, any_edge());
    case 4: return sort(x, axis);
    case 5: return argsort(x, axis);
    case 6: return compact(x, cast(iota(x.extent(0)) % 3 * sum(x > 0), DType::boolean));
    case 7: return scatter_add(zeros({100}, sum(x).dtype()), cast(x, DType::int8) % 100, scatterable(x));
    case 8: return exp(cast(x, DType::float32)) + log(abs(random_normal(x.shape(), below(9))));
    case 9: return sin(cast(x, DType::float32)) * cos(cast(x, DType::float32) * 1e4);
    case 10: {
      const Array z = complex(x, partner_for(x));
      return imag(where(real(z) > 0, z * flip(z, axis), conj(shift(z, 1, axis, any_edge())) / z));
    }
    case 11:
      return concatenate_batches(
          below(4), [&](const Array& number) { return compact(unary(x), (iota(x.extent(0)) + number) % 3 == 0); });
    default: break;
  }
  const Array other = partner_for(x);
  const auto step = [&](const std::vector<Array>& carried) {
    return std::vector{cast(where(carried[1], stencil(carried[0], axis), other), x.dtype()),
                       sum(carried[0] > 1) % 2 == 0};
  };
  const auto stop = [](const std::vector<Array>&, const std::vector<Array>& after) {
    return sum(after[0] < 0) % 3 == 1;
  };
  return iterate(Extent(Array(Extent("m")) % 4), {x, any(x > 0)}, step, stop)[0];
}

Array RandomProgram::unary(const Array& x) {
  using Function = Array (*)(const Operand&);
  const std::array<Function, 11> functions{operator-, operator~, operator!, abs,  sqrt,    floor,
                                           ceil,      trunc,     round,     sign, isfinite};
  return below(3) == 0 ? cast(x, any_type()) : functions.at(below(functions.size()))(x);
}

Array RandomProgram::binary(const Array& a, const Array& b) {
  using Function = Array (*)(const Operand&, const Operand&);
  const std::array<Function, 22> functions{operator+, operator+, operator-, operator*, operator/, operator%,
                                           floor_divide, fmod, trunc_divide, operator&, operator|, operator^,
                                           weft::operator<<, operator>>, minimum, maximum, fmin,
                                           fmax, operator==, operator!=, operator<, operator>= };
  const int kind = below(8);
  if (kind > 1) return functions.at(below(functions.size()))(a, b);
  const Array c = partner_for(a);
  return kind == 0 ? a * b + c : where(a > c, b, a);
}

Array RandomProgram::stencil(const Array& x, int axis) {
  const Edge edge = any_edge();
  switch (below(6)) {
    case 0: return shift(x, between(-700, 700), axis, edge);
    case 1: return shift(x, x.extent(axis) / 3 - 2, axis, edge);
    case 2:
    case 3: return x + shift(x, between(-3, 3), axis, edge);
    default: break;
  }
  const bool is_square = axis + 1 < x.rank() && below(3) == 0;
  const Extents extents = is_square ? Extents{3, 2} : Extents{below(12) == 0 ? 70 : between(1, 7)};
  const Array weights = array(random_buffer(x.dtype(), extents, random_));
  const Taps taps{.axis = axis, .edge = edge, .dilation = below(3) == 0 ? between(2, 40) : 1};
  return below(2) == 0 ? correlate(x, weights, taps) : convolve(x, weights, taps);
}

Array RandomProgram::view(const Array& x, int axis) {
  const auto bound = [&] { return below(2) == 0 ? std::optional<Extent>() : between(-4, 4); };
  switch (below(10)) {
    case 0: {
      const std::optional<Extent> start = bound();
      const std::optional<Extent> stop = bound();
      return slice(x, axis, start, stop, std::array{1, 1, 2, 3, -1, -2, 11}.at(below(7)));
    }
    case 1: return slice(x, axis, 1, {}) + slice(x, axis, {}, -1);
    case 2: {
      std::vector<int> order(x.rank());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::shuffle(order, random_);
      return transpose(x, order);
    }
    case 3: return long_axes_of(x) == 2 ? reshape(flatten(flip(x, axis)) + 1, x.shape()) : flatten(x);
    case 4: {
      const Array other = partner_for(x);
      return stack({x, other, unary(x)}, below(x.rank() + 1));
    }
    case 5: return concatenate({slice(x, axis, 2, {}), unary(x)}, axis);
    case 6: return take(x, iota(x.extent(axis)) * 7 % x.extent(axis) - x.extent(axis) * below(2), axis);
    case 7: return x + coordinate(x.shape(), axis, any_type());
    case 8:
      return x.rank() == 1 && lazy::surely_equal(x.extent(0), "n") ? expand_dims(x, 1) - inputs_[0]
                                                                   : expand_dims(x, axis);
    default: return x.extent(axis).known() ? take(x, -1, axis) : flip(x, axis);
  }
}

Array RandomProgram::reduction(const Array& x, int axis) {
  const Axes axes = below(4) == 0 ? Axes() : Axes(axis);
  Array reduced = x;
  switch (below(8)) {
    case 0: reduced = min(x, axes); break;
    case 1: reduced = max(x, axes); break;
    case 2: reduced = argmin(x, axis); break;
    case 3: reduced = argmax(x, axes.list().empty() ? std::nullopt : std::optional(axis)); break;
    case 4: reduced = without_negative_zero(median(x, axis)); break;
    case 5: reduced = product(cast(x, DType::int32) | 1, axes); break;
    default: reduced = sum(summable(x), axes);
  }
  return below(2) == 0 && reduced.rank() + 1 == x.rank() ? binary(x, expand_dims(reduced, axis)) : reduced;
}

Array RandomProgram::looped(const Array& x) {
  const Array turns = cast(partner_for(x), DType::uint8) % 7;
  const auto limit = below(2) == 0 ? std::optional<Extent>() : below(5);
  const auto goes_on = [&](const std::vector<Array>& carried, const Array& steps) {
    return steps < turns && carried[0] != carried[1];
  };
  const auto step = [&](const std::vector<Array>& carried, const Array& steps) {
    return std::vector{cast(binary(carried[0], cast(steps, x.dtype())), x.dtype()),
                       cast(carried[0], carried[1].dtype())};
  };
  return while_loop({x, unary(x)}, goes_on, step, limit)[below(2)];
}

// The two arrays have one shape and type. They may be the same array, change places, or be read after an update.
std::vector<Array> RandomProgram::statements(std::vector<Array> arrays, const Extent& index, int depth) {
  for (int count = between(1, 3); count > 0; --count) {
    const std::vector<Array> before = arrays;
    const Array& x = before[0];
    switch (below(depth < 2 ? 8 : 5)) {
      case 0: arrays = {before[1], below(3) == 0 ? before[1] : x}; break;
      case 1: arrays = {assigned(x, before[1], index), below(2) == 0 ? x : assigned(before[1], x, index + 1)}; break;
      case 5: {
        const Array first = take(flatten(x), index, 0, Edge::zero);
        const Array condition = below(2) == 0 ? first > 0 : Array(index) % 2 == 0;
        const bool has_else = below(2) == 0;
        arrays = branch_many(
            condition, [&] { return statements(before, index, depth + 1); },
            [&] { return has_else ? statements(before, index, depth + 1) : before; });
        break;
      }
      case 6:
      case 7: {
        const Extent end = below(2) == 0 ? minimum(x.extent(0), 4) : below(2) == 0 ? index : between(0, 3);
        arrays = for_loop_many(below(2), end, before, [&](const Extent& i, const std::vector<Array>& carried) {
          return statements(carried, i, depth + 1);
        });
        break;
      }
      default: arrays[0] = assigned(x, before[below(2)], index);
    }
  }
  return arrays;
}

// x with an element, part of a row, a block or scattered elements replaced by what is computed from `other`.
Array RandomProgram::assigned(const Array& x, const Array& other, const Extent& index) {
  const auto within = [&](const Extent& position, int axis) {
    return Extent(Array(position) % maximum(x.extent(axis), 1));
  };
  const auto changed = [&](const Array& values) { return cast(binary(values, index), x.dtype()); };
  const auto write = [&] {
    std::vector<Extent> start;
    Array row = other;
    for (int axis = 0; axis < x.rank(); ++axis) start.push_back(within(index + below(3), axis));
    for (int axis = 0; axis + 1 < x.rank(); ++axis) row = take(row, within(index + below(2), axis));
    std::vector<std::int64_t> steps(x.rank(), 1);
    switch (below(7)) {
      case 0: return update(x, start, changed(take(row, within(index * 3, -1))));
      case 1: return update(x, start, cast(sum(as_real_terms(slice(row, 0, start.back(), {}))), x.dtype()));
      case 2: return update(x, start, cast(below(2) == 0 ? argmax(row) : min(row), x.dtype()));
      case 3: return update(x, start, changed(slice(row + shift(row, 1, 0, any_edge()), 0, start.back(), {})));
      case 4: steps.back() = -2; return update(x, start, changed(slice(row, 0, start.back(), {}, -2)), steps);
      case 5: return update(x, std::vector<Extent>(x.rank(), 0), changed(slice(other, below(x.rank()), 1, {})));
      default: {
        const Array rows = (iota(5) * between(0, 3) + index) % x.extent(0);
        return update_at(x, {rows}, changed(take(other, iota(5) % x.extent(0))));
      }
    }
  };
  return branch(Array(x.size()) > 0, write, [&] { return x; });
}

Array RandomProgram::folded(const Array& x) {
  const Array rows = slice(slice(inputs_[below(2)], 0, 0, 5), -1, 0, 20);
  const bool carries_two = below(2) == 0;
  return fold_many(rows, {x, unary(x)},
                   [&](const std::vector<Array>& carried, const Array& row, const Array& position) {
                     const Array term = binary(carried[0], sum(summable(row)) + position);
                     return std::vector{cast(carries_two ? term + carried[1] : term, x.dtype()),
                                        cast(carried[0], carried[1].dtype())};
                   })[below(2)];
}

}  // namespace weft::testing
