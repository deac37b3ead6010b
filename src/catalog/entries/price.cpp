#include "catalog/entries/entries.hpp"
#include "weft/weft.hpp"

namespace weft::catalog {
namespace {

Instance instantiate(std::span<const Given> /*inputs*/, const Settings& settings) {
  Parameters set;
  const auto real = [&](const std::string& name) { return set(name, settings.number(name)); };
  const auto whole = [&](const std::string& name) {
    return set(name, static_cast<std::int64_t>(settings.number(name)));
  };
  const library::Option option{
      settings.word("style") == "asian", real("spot"), real("strike"), real("rate"), real("volatility"), real("years")};
  const Array prices = library::price(option, Extent(whole("steps")), Extent(whole("paths")), whole("seed"));
  return {Program({}, {{"price", prices}}), set.values};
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
       {"seed", Numbers{.whole = true, .least = 0, .most = 0x1p53 - 1}, "0", "which random numbers to use"}},
      false,
      instantiate};
}

}  // namespace weft::catalog
