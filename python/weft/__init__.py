"""Plain NumPy, fused and compiled for a processor's vector units or a GPU.

    @weft.jit
    def diffuse(u, steps):
        for _ in range(steps):
            u[1:-1] += 0.25 * (u[:-2] - 2 * u[1:-1] + u[2:])

A function under `jit` may also use this module's functions. `weft.ms` is for mass spectra.
"""

# The names are loaded when one is first used, so that the `weft` command, which is in this package, starts at once.
import importlib as _importlib

# An interpreter that brings its own OpenSSL, as conda's does, must load it before the extension loads the system's
# older one. The same goes for the C++ library, so NumPy is imported before the extension.
_importlib.import_module("_ssl")

TYPE_CHECKING = False  # Type checkers take it as true. `typing` is slow to import.
if TYPE_CHECKING:
    from . import ms as ms
    from ._public import *

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "ms":
            return _importlib.import_module(".ms", __name__)
        if not name.startswith("_") or name in ("__all__", "__version__"):
            public = _importlib.import_module("._public", __name__)
            names = {key: value for key, value in vars(public).items() if not key.startswith("_")}
            globals().update(__all__=sorted([*names, "ms"]), __version__=public._core.version)
            for key, value in names.items():
                globals().setdefault(key, value)  # A name that the user has patched stays so.
            if name in globals():
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *globals()})


del TYPE_CHECKING
