"""Progress bars for long work, drawn on standard error and only on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


def track[Step](steps: Iterable[Step], description: str, total: int) -> Iterator[Step]:
    if total < 2 or not sys.stderr.isatty():
        yield from steps
        return

    import rich.progress

    yield from rich.progress.track(steps, description, total=total, console=_console(), transient=True)


@cache
def _console() -> Console:
    """Bars nest only when they share a console."""
    from rich.console import Console

    return Console(stderr=True)
