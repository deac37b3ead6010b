// What a careful programmer would use or write for the standard programs that are not stencils.
#include <fftw3.h>
#include <omp.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>

#include "peers.hpp"

namespace weft::bench {
namespace {

// For each attribute and op, the predicates in the order of their values. Those that an event satisfies are then one
// or two ranges, found by bisection.
class CountingMatcher {
 public:
  CountingMatcher(std::span<const int> predicates, std::int64_t attributes) : lists_(attributes) {
    std::map<int, int> numbers;
    for (std::size_t p = 0; p < predicates.size(); p += 4) numbers[predicates[p]] = 0;
    for (auto& [id, number] : numbers) {
      number = static_cast<int>(ids_.size());
      ids_.push_back(id);
    }
    needed_.resize(ids_.size());
    for (std::size_t p = 0; p < predicates.size(); p += 4) {
      lists_[predicates[p + 1]].at(predicates[p + 2]).push_back({predicates[p + 3], numbers[predicates[p]]});
      ++needed_[numbers[predicates[p]]];
    }
    for (auto& by_op : lists_) {
      for (List& list : by_op) std::ranges::sort(list, {}, &Predicate::value);
    }
  }

  void match(std::int64_t number, const int* event, std::vector<std::uint8_t>& missing,
             std::vector<std::int64_t>& found) const {
    missing = needed_;
    const auto count = [counts = missing.data()](auto first, auto last) {
      for (; first != last; ++first) --counts[first->subscriber];
    };
    for (const auto& by_op : lists_) {
      for (std::size_t op = 0; op < by_op.size(); ++op) {
        const List& list = by_op.at(op);
        const auto [low, high] = std::ranges::equal_range(list, *event, {}, &Predicate::value);
        if (op == 1 || op >= 4) count(list.begin(), low);
        if (op == 0 || op == 3 || op == 5) count(low, high);
        if (op >= 1 && op <= 3) count(high, list.end());
      }
      ++event;
    }
    const std::string_view counts(reinterpret_cast<const char*>(missing.data()), missing.size());
    for (std::size_t at = counts.find('\0'); at != std::string_view::npos; at = counts.find('\0', at + 1))
      found.insert(found.end(), {number, ids_[at]});
  }

 private:
  struct Predicate {
    int value;
    int subscriber;
  };
  using List = std::vector<Predicate>;

  std::vector<std::array<List, 6>> lists_;
  std::vector<int> ids_;
  std::vector<std::uint8_t> needed_;
};

}  // namespace

Run openmp::match(const Buffer& events, const Buffer& predicates, const Buffer& result) {
  return [=] {
    const std::int64_t attributes = events.extents()[1];
    const CountingMatcher matcher(predicates.values<int>(), attributes);
    std::vector<std::vector<std::int64_t>> found(omp_get_max_threads());
#pragma omp parallel
    {
      std::vector<std::uint8_t> missing;
#pragma omp for schedule(static)
      for (std::int64_t k = 0; k < events.extents()[0]; ++k)
        matcher.match(k, &events.values<int>()[k * attributes], missing, found[omp_get_thread_num()]);
    }
    std::span<std::int64_t> room = result.mutable_values<std::int64_t>();
    for (const std::vector<std::int64_t>& part : found) {
      if (part.size() > room.size()) throw std::runtime_error("the counting matcher finds more matches than Weft");
      std::ranges::copy(part, room.begin());
      room = room.subspan(part.size());
    }
  };
}

Run openmp::nbody(const Buffer& bodies, const Buffer& result) {
  return [=] {
    const std::int64_t count = bodies.extents()[0];
    const std::span<const float> from = bodies.values<float>();
    const std::span<float> to = result.mutable_values<float>();
    std::vector<float> columns(4 * count);
    float* const x = columns.data();
    for (std::int64_t i = 0; i < count; ++i) {
      for (int k = 0; k < 3; ++k) x[k * count + i] = from[7 * i + k] + from[7 * i + 3 + k] * (nbody_dt / 2);
      x[3 * count + i] = to[7 * i + 6] = from[7 * i + 6];
    }
#pragma omp parallel for
    for (std::int64_t i = 0; i < count; ++i) {
      float ax = 0;
      float ay = 0;
      float az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
      for (std::int64_t j = 0; j < count; ++j) {
        const float dx = x[j] - x[i];
        const float dy = x[count + j] - x[count + i];
        const float dz = x[2 * count + j] - x[2 * count + i];
        const float r2 = dx * dx + dy * dy + dz * dz + nbody_softening * nbody_softening;
        const float weight = x[3 * count + j] / (r2 * std::sqrt(r2));
        ax += weight * dx;
        ay += weight * dy;
        az += weight * dz;
      }
      for (int k = 0; k < 3; ++k) {
        to[7 * i + 3 + k] = from[7 * i + 3 + k] + std::array{ax, ay, az}.at(k) * nbody_dt;
        to[7 * i + k] = x[k * count + i] + to[7 * i + 3 + k] * (nbody_dt / 2);
      }
    }
  };
}

Run sort_with_tbb(const Buffer& values, const Buffer& result) {
  return [=] {
    const std::span<float> sorted = result.mutable_values<float>();
    std::ranges::copy(values.values<float>(), sorted.begin());
    tbb::parallel_sort(sorted.begin(), sorted.end());
  };
}

Run fft_with_fftw(const Buffer& rows, const Buffer& result) {
  const Buffer signal = rows.clone();  // Planning overwrites it.
  const auto complex_in = [](const Buffer& buffer) { return reinterpret_cast<fftwf_complex*>(buffer.mutable_data()); };
  const auto length = static_cast<int>(rows.extents()[1]);
  fftwf_init_threads();
  fftwf_plan_with_nthreads(omp_get_max_threads());
  const std::shared_ptr<fftwf_plan_s> plan(
      fftwf_plan_many_dft(1, &length, static_cast<int>(rows.extents()[0]), complex_in(signal), nullptr, 1, length,
                          complex_in(result), nullptr, 1, length, FFTW_FORWARD, FFTW_MEASURE),
      fftwf_destroy_plan);
  std::copy_n(rows.data(), rows.byte_size(), signal.mutable_data());
  return [plan, signal] { fftwf_execute(plan.get()); };
}

}  // namespace weft::bench
