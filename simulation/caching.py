"""A cache of a method's results that dies with its object."""

import weakref
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

Result = TypeVar("Result")


def remembering(method: Callable[..., Result], count: int) -> Callable[..., Result]:
    """`lru_cache` of a bound method, for that object to keep.

    A strong reference would make a cycle, and megabytes of tables would wait for the garbage collector.
    """
    weak: Any = weakref.WeakMethod(method)
    return lru_cache(count)(lambda *arguments: weak()(*arguments))
