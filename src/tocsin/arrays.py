"""Names for the NumPy arrays that pass between layers, and the decorator for loops over them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a loop once and keep it on disk. It releases the GIL, so shards run side by side in threads."""
    import numba

    loop = numba.njit(nogil=True, error_model="numpy")(function)
    # Where no folder can be written, as in a locked-down container, each run compiles anew.
    with suppress(RuntimeError):
        loop.enable_caching()
    return cast(Function, loop)


def offsets(lengths: Integers) -> Integers:
    """Where each of a series of runs starts, followed by where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
