#include "programs/entries.hpp"

namespace weft::programs {
namespace {

Outputs build_price(Inputs /*inputs*/, const Context& context) {
  const library::Option option{context.settings.word("style") == "asian",
                               context.real("spot"),
                               context.real("strike"),
                               context.real("rate"),
                               context.real("volatility"),
                               context.real("years")};
  return {
      library::price(option, Extent(context.whole("steps")), Extent(context.whole("paths")), context.whole("seed"))};
}

}  // namespace

Entry price_entry() {
  return {
      "price",
      "Monte Carlo prices of a call and a put",
      {},
      {{"price", "[4]: the call, the put, and their standard errors"}},
      {{"style", Choice{{"european", "asian"}}, "european", "asian settles on the mean price at the ends of the steps"},
       {"spot", positive, "100", "today's price"},
       {"strike", Numbers{.least = 0}, "100", "the price in the contract"},
       {"rate", Numbers{}, "0.05", "the yearly interest rate, compounded continuously"},
       {"volatility", Numbers{.least = 0}, "0.2", "the standard deviation of a year's log return"},
       {"years", Numbers{.least = 0}, "1", "the time to expiry"},
       {"steps", Numbers{.whole = true, .least = 1, .most = 1 << 20}, "64", "the steps in a path"},
       {"paths", Numbers{.whole = true, .least = 2, .most = 1e12}, "1048576", "the number of paths"},
       {"seed", seeds, "0", "which random numbers to use"}},
      build_price};
}

}  // namespace weft::programs
