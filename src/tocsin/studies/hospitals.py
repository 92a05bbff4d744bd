"""Dividing the data of a study: by hospital, by date and at random. A patient is never on both sides."""

from dataclasses import dataclass, replace

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import build_grid
from tocsin.cohort.outcomes import labelled_stays
from tocsin.cohort.splits import assign_folds
from tocsin.models.fingerprints import fingerprints

# De-identified data moves each patient's dates to some year after this, which leaves their order meaningless.
_LAST_REAL_YEAR = 2099

_NAMED_SITES = 3


@dataclass(frozen=True)
class Group:
    """Some patients of one source."""

    name: str
    source: Cohort
    stays: pl.DataFrame  # Those with a known outcome.
    simulated: bool = False

    @property
    def cohort(self) -> Cohort:
        return self.source.only(self.stays["patient_id"])

    @property
    def septic_stays(self) -> int:
        return int(self.stays["septic"].sum())

    @property
    def has_real_dates(self) -> bool:
        is_real = self.stays.select(pl.col("time_zero").dt.year().max() <= _LAST_REAL_YEAR).item()
        return self.source.provenance.clock != "offsets" and is_real

    def divide(self, is_second: pl.Expr) -> tuple[Group, Group]:
        """A patient with any stay that `is_second` goes wholly into the second part."""
        goes = pl.col("patient_id").is_in(self.stays.filter(is_second)["patient_id"].implode())
        return replace(self, stays=self.stays.filter(~goes)), replace(self, stays=self.stays.filter(goes))

    def hold_out(self, one_in: int, seed: int) -> tuple[Group, Group]:
        held_out = assign_folds(self.stays, one_in, seed).filter(fold=0)["patient_id"]
        return self.divide(pl.col("patient_id").is_in(held_out.implode()))


def whole(cohort: Cohort, simulated: bool = False) -> Group:
    return Group(cohort.provenance.name, cohort, labelled_stays([cohort]), simulated)


def distinct_sources(cohorts: list[Cohort], notes: list[str]) -> list[Group]:
    """Each under a name of its own, and without the patients of those before it, under whatever ids."""
    labelled_stays(cohorts)  # Refuses a stay id that is in two of them.
    if len(cohorts) == 1:
        return [whole(cohorts[0])]
    sources: list[Group] = []
    earlier = pl.DataFrame(schema={"patient_id": pl.String, "fingerprint": pl.UInt64})
    for place, cohort in enumerate(cohorts, 1):
        if any(cohort.provenance.name == source.name for source in sources):
            cohort = replace(cohort, provenance=replace(cohort.provenance, name=f"{cohort.provenance.name} ({place})"))
        own = pl.concat(cohort.map(_identities, "Reading"))
        repeated = own.filter(pl.any_horizontal(pl.col(key.name).is_in(key.implode()) for key in earlier))["patient_id"]
        if len(repeated):
            notes.append(
                f"{repeated.n_unique():,} patients of {cohort.provenance.name} are in an earlier source too, and are "
                "left out."
            )
            cohort = cohort.only(own["patient_id"].filter(~own["patient_id"].is_in(repeated.implode())))
        sources.append(whole(cohort))
        earlier = pl.concat([earlier, own])
    return sources


def _identities(shard: Shard) -> pl.DataFrame:
    return shard.stays.select("patient_id", fingerprints(build_grid(shard)))


def hospitals(sources: list[Group]) -> list[Group]:
    """The first is for development: the first source's largest sites, up to half its stays or more.

    Its other sites follow as one group, and then each other source.
    """
    first, *others = sources
    sizes = first.stays.group_by(pl.col("site").fill_null("")).len().sort("len", "site", descending=[True, False])
    largest = sizes.filter(pl.col("len").cum_sum() - pl.col("len") < pl.col("len").sum() / 2)["site"]
    parts = first.divide(~pl.col("site").fill_null("").is_in(largest.implode()))
    if any(part.stays.is_empty() for part in parts):
        return sources
    return [*(replace(part, name=_site_names(part.stays)) for part in parts), *others]


def _site_names(stays: pl.DataFrame) -> str:
    sites = stays["site"].fill_null("unnamed").unique().sort()
    return f"Hospital {' + '.join(sites)}" if len(sites) <= _NAMED_SITES else f"{len(sites)} hospitals"
