"""The Greeks of a call, from one backward pass over the paths that give its price."""

from typing import Any

import weft


def call(option: dict[str, Any]) -> Any:
    return weft.price(**option, steps=16)[0]


price, by = weft.value_and_grad(call)({"spot": 100.0, "volatility": 0.2, "rate": 0.05, "years": 1.0})
print(f"price {price:.1f}, delta {by['spot']:.2f}, vega {by['volatility']:.0f}", end=", ")
print(f"rho {by['rate']:.0f}, theta {-by['years']:.1f}")
