"""What a score table cannot say about itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tocsin.clinical.sepsis.definition import Definition
from tocsin.cohort import Cohort
from tocsin.sources import ReadSettings


@dataclass(frozen=True)
class ScoreOptions:
    """Outcomes are from `labels`, else by `definition`, else the table's, else the cohort's, else by sepsis3."""

    columns: Mapping[str, str] = field(default_factory=dict)  # The column of each role.
    labels: Any = None  # A file or frame of onsets.
    cohort: Cohort | None = None  # The data that was scored.
    definition: Definition | None = None
    groups: Sequence[str] = ()  # Further columns to keep for each stay.
    settings: ReadSettings = field(default_factory=ReadSettings)
