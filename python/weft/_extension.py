"""What the extension's public names get from Python: their documentation, and how they show in a notebook."""

import numpy as np

from . import _core, _display
from ._core import DeviceArray, Error, InputError, RunError

__all__ = ["DeviceArray", "Error", "InputError", "RunError", "devices"]

Error.__doc__ = "The base of Weft's own errors: InputError, RunError and CompileError."
InputError.__doc__ = "An argument, a setting or a file is not valid. It is a ValueError too."
RunError.__doc__ = "A run with valid inputs has failed, as when a device is lost. It is a RuntimeError too."
Error.__module__ = InputError.__module__ = RunError.__module__ = "weft"

for _name, _text in {
    "shape": "The length of each axis.",
    "dtype": "The NumPy type of the elements.",
    "ndim": "The number of axes.",
    "size": "The number of elements.",
    "device": 'The device that holds it, such as "cuda:0".',
    "writeable": "Whether a compiled function may change it in place.",
}.items():
    setattr(DeviceArray, _name, property(getattr(DeviceArray, _name).fget, doc=_text))


def _device_array_html(array: DeviceArray) -> str:
    is_small = array.size <= _display.MOST_FETCHED
    return _display.card(
        "weft.DeviceArray",
        _display.type_of(array.dtype, array.shape),
        {"device": array.device, "access": None if array.writeable else "read-only"},
        _display.values(np.asarray(array)) if is_small else _display.note("numpy.asarray copies it to the host."),
    )


DeviceArray._repr_html_ = _device_array_html  # type: ignore[attr-defined]


def devices() -> list[str]:
    """The names of the devices that are installed, usable or not, as `jit(device=...)` takes them."""
    return _core.devices()
