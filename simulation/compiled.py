"""The one way in which kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, so that loops vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


class _Announcer(event.Listener):
    """Logs why nothing seems to happen, once for each module that has to be compiled."""

    def __init__(self) -> None:
        self.said: set[str] = set()

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("geartwin.") and module not in self.said:
            self.said.add(module)
            logging.getLogger("geartwin").info("Compiling %s; later runs reuse it.", module.removeprefix("geartwin."))

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Function) -> Function:
    """Compile on first use, free of the GIL, and cached on disk wherever a cache can be written."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba finds no writable folder, beside the source or in the home
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A part of the kernels in its file, compiled into each, so that its vectors stay in registers."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **wrappers, **_OPTIONS)(function))
