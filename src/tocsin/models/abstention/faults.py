"""What each rule hands back."""

from collections.abc import Iterable
from typing import NamedTuple

from tocsin.arrays import Flags
from tocsin.dictionary import VARIABLES


class Fault(NamedTuple):
    # Each has a row for each of `variables`, and a column for each hour.
    found: Flags
    variables: tuple[str, ...]
    advice: str  # The names of the variables at fault go in place of {}.
    # If not, it is no reason to doubt a high risk, only a low one.
    stops_alerts: bool = True


def in_words(variables: Iterable[str]) -> str:
    *others, last = [VARIABLES[name].label for name in variables]
    return f"{', '.join(others)} and {last}" if others else last
