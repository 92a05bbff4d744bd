"""Who was audited: the flow of stays, and the table of their characteristics."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import polars as pl
from pydantic import Field

from tocsin.audit.cases import Cases
from tocsin.audit.figures import Record
from tocsin.audit.groups import Grouping
from tocsin.evaluation.batches import selected

_AUDITED = ("hour", "risk", "label", "onset_hour", "onset_known", "abstain", "status", "alert", "stay")


class Source(Record, frozen=True):
    name: str = "a data frame"
    version: str | None = None
    license: str | None = None
    file_sha256: str | None = None
    outcome_definition: str | None = None


class Step(Record, frozen=True):
    step: str
    stays: int


class Characteristic(Record, frozen=True):
    column: str
    group: str
    stays: int
    share_of_stays: float
    septic_stays: int
    outcome_prevalence: float | None
    stays_left_out: int = Field(description="Septic from their first hour, so that no alert could be in time.")


class Dataset(Source, frozen=True):
    audited_sha256: str = Field(
        description="Of the scores, outcomes, alerts and groups as audited, in any file format."
    )
    n_patients: int
    n_stays: int
    n_septic_stays: int
    outcome_prevalence_overall: float = Field(description="By stay.")
    train_n: int | None = Field(description="The stays that the model was trained on.")
    test_n: int = Field(description="The cases audited, in the card's unit.")
    age_quartiles: tuple[float, float, float] | None
    flow: list[Step]
    characteristics: list[Characteristic]


def describe(
    cases: Cases, groupings: Sequence[Grouping], source: Source, flow: Sequence[tuple[str, int]], train_n: int | None
) -> Dataset:
    audited = cases.stays.filter(cases.is_audited)
    if audited.height < cases.stays.height:
        flow = [*flow, ("Of those, not septic from the first hour", audited.height)]
    ages = audited.get_column("age", default=pl.Series(dtype=pl.Float64)).drop_nulls().to_numpy()
    return Dataset(
        **source.model_dump(),
        audited_sha256=_digest(cases, groupings),
        n_patients=audited["patient"].n_unique(),
        n_stays=audited.height,
        n_septic_stays=int(audited["septic"].sum()),
        outcome_prevalence_overall=int(audited["septic"].sum()) / audited.height,
        train_n=train_n,
        test_n=int(cases.sizes["cases"].sum()),
        age_quartiles=np.percentile(ages, [25, 50, 75]).tolist() if len(ages) else None,
        flow=[Step(step=step, stays=stays) for step, stays in flow],
        characteristics=[row for grouping in groupings for row in _characteristics(cases, grouping)],
    )


def _characteristics(cases: Cases, grouping: Grouping) -> list[Characteristic]:
    kept, is_septic = cases.is_audited, cases.stays["septic"].to_numpy()
    counts = (
        np.bincount(grouping.of_stay[among], minlength=len(grouping.names)) for among in (kept, kept & is_septic, ~kept)
    )
    return [
        Characteristic(
            column=grouping.column,
            group=group,
            stays=stays,
            share_of_stays=stays / kept.sum(),
            septic_stays=septic,
            outcome_prevalence=septic / stays if stays else None,
            stays_left_out=left_out,
        )
        for group, stays, septic, left_out in zip(grouping.names, *counts, strict=True)
    ]


def _digest(cases: Cases, groupings: Sequence[Grouping]) -> str:
    digest = sha256()
    audited = [pl.col(name) for name in _AUDITED if name in cases.hours]
    for column in audited if cases.is_hourly else [*audited, cases.reach]:
        for part in selected(cases.hours, cases.is_counted, column):
            digest.update(_as_bytes(part.to_series()))
    digest.update(_as_bytes(cases.stays["patient"]))
    for grouping in groupings:
        digest.update(repr((grouping.column, grouping.names)).encode() + grouping.of_stay.astype("<i4").tobytes())
    return digest.hexdigest()


def _as_bytes(column: pl.Series) -> bytes:
    return column.to_physical().cast(pl.Float64).fill_null(np.inf).to_numpy().astype("<f8").tobytes()
