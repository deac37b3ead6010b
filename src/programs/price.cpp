#include "weft/weft.hpp"

namespace weft::library {

Array price(const Option& option, const Extent& steps, const Extent& paths, const Array& seed,
            const Caller& /*caller*/) {
  const auto narrow = [](const Array& x) { return cast(x, DType::float32); };
  const Array dt = cast(option.years, DType::float64) / steps;
  const Array drift = narrow((option.rate - square(option.volatility) / 2) * dt);
  const Array spread = narrow(option.volatility * sqrt(dt));

  // Each row has the shocks of four steps. A path carries log(price / spot), and the running sum of price / spot.
  const Array shocks = random_normal({(steps + 3) / 4, paths, 4}, seed);
  const Array zero = zeros({paths}, DType::float32);
  const std::vector<Array> ends =
      fold_many(shocks, {zero, zero}, [&](std::vector<Array> path, const Array& row, const Array& group) {
        for (int k = 0; k < 4; ++k) {
          const Array is_a_step = narrow(4 * group + k < steps);
          path[0] = path[0] + (is_a_step * spread * take(row, k, 1) + is_a_step * drift);
          if (option.asian) path[1] = path[1] + is_a_step * exp(path[0]);
        }
        return path;
      });

  const Array settled = narrow(option.spot) * (option.asian ? ends[1] / steps : exp(ends[0]));
  const Array payoffs = maximum(stack({settled - narrow(option.strike), narrow(option.strike) - settled}), 0);
  const Array means = mean(payoffs, 1);
  const Array errors = sqrt(sum(square(payoffs - expand_dims(means, 1)), 1) / (paths - 1) / paths);
  return narrow(exp(-option.rate * option.years)) * concatenate({means, errors});
}

}  // namespace weft::library
