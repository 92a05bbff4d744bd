"""What a source cannot say about itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict, get_args
from zoneinfo import ZoneInfo

from tocsin.errors import InputError

DateOrder = Literal["day-first", "month-first"]

# Results reach the chart a median of 65 minutes after they are drawn in the MIMIC-IV demo.
LAB_DELAY_MINUTES = 60.0

_MAX_LAB_DELAY_MINUTES = 48 * 60


class AlreadySettled(InputError):
    """A setting was given for a source that has no use for it."""


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of every public function that reads data."""

    timezone: str | None
    date_order: DateOrder | None
    lab_delay: float | None  # In minutes.
    map: str | Path | None
    cluster: str | None


@dataclass(frozen=True)
class ReadSettings:
    timezone: str | None = None
    date_order: DateOrder | None = None
    lab_delay: float | None = None
    map: str | Path | None = None  # A YAML file that names what the dictionary does not know.
    cluster: str | None = None  # The Dask scheduler whose workers load the shards.

    @property
    def lab_delay_minutes(self) -> float:
        return LAB_DELAY_MINUTES if self.lab_delay is None else self.lab_delay

    def refuse_all(self, source: object) -> None:
        """For a source that settles its own times and names, where a setting would silently do nothing."""
        stated = [name for name, value in vars(self).items() if value is not None and name != "cluster"]
        if given := [f"--{name.replace('_', '-')}" for name in stated]:
            raise AlreadySettled(f"{source}: its times and names are already settled, so {given[0]} does not apply.")

    def __post_init__(self) -> None:
        if self.date_order not in (None, *get_args(DateOrder)):
            raise InputError(f'--date-order must be day-first or month-first, not "{self.date_order}".')
        if not 0 <= self.lab_delay_minutes <= _MAX_LAB_DELAY_MINUTES:
            raise InputError(f"--lab-delay must be 0 to {_MAX_LAB_DELAY_MINUTES:,} minutes, not {self.lab_delay}.")
        if self.timezone is not None:
            try:
                ZoneInfo(self.timezone)
            except (KeyError, ValueError, OSError) as error:
                raise InputError(f'--timezone must be a name such as Europe/London, not "{self.timezone}".') from error
