"""The figures in docs/abstention.md. Takes PhysioNet 2019, best as `tocsin import` wrote it."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.outcomes import labelled_stays
from tocsin.cohort.splits import draw
from tocsin.models import Model, TrainedModel, load_model
from tocsin.models.abstention.learning import learn_check
from tocsin.models.scoring import score_cohort, score_shard
from tocsin.sources.recognise import read_source
from tocsin.sources.settings import ReadSettings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from damage import AS_A_CHILD, DAMAGE, aged, damaged, on_rounds

IS_DOUBTED = pl.col("status") == "indeterminate"
HAS_VITALS = ~pl.col("reason").str.starts_with("no vital signs").fill_null(False)
SITES, STAYS_A_SITE = ("A", "B"), 500


def share(scores: pl.DataFrame) -> str:
    return f"{scores.select(IS_DOUBTED.mean()).item():.1%}"


def on_clean_charts(cohort: Cohort, model: TrainedModel) -> None:
    scores, unchecked = (score_cohort(cohort, each, 6) for each in (model, replace(model, check=None)))
    to_onset = pl.col("onset_hour") - pl.col("hour")
    for site in SITES:
        own, other = scores.filter(site=site), unchecked.filter(site=site)
        observed = own.filter(HAS_VITALS)
        print(f"{site}: clean {share(own)}, with no check {share(other)}. Of hours with vital signs:")
        print(f"  without sepsis {share(observed.filter(to_onset.is_null()))},", end=" ")
        print(f"positive {share(observed.filter(to_onset.is_between(-3, 6)))},", end=" ")
        print(f"12 h before onset {share(observed.filter(to_onset.is_between(1, 12)))}")
        in_time = to_onset.is_between(0, 12) & pl.col("onset_known")
        caught = [table.filter(in_time, status="high")["stay_id"].n_unique() for table in (own, other)]
        print(f"  septic stays high in the 12 h to onset: {caught[0]}, with no check {caught[1]}")


def across_hospitals(cohort: Cohort, stays: pl.DataFrame, model: TrainedModel) -> None:
    for source, target in (SITES, SITES[::-1]):
        there = cohort.only(stays.filter(site=target)["patient_id"].head(6000))
        for count in (14_000, 300):
            check = learn_check([cohort], stays.filter(site=source).head(count), model.check.variables)
            print(
                f"{count} stays of {source}, at {target}:", share(score_cohort(there, replace(model, check=check), 6))
            )


def under_damage(shard: Shard, model: Model) -> None:
    score = partial(score_shard, model=model, horizon=6)
    cases = {name: (shard, change) for name, change in DAMAGE.items()}
    for name, (clean, change) in (cases | {"A child's signs, with no age": (aged(shard, None), AS_A_CHILD)}).items():
        late = [score(damaged(clean, change, start)).filter(pl.col("hour") >= start + 12) for start in (1, 13)]
        cells = [
            f"{each.filter(site=site).select(IS_DOUBTED.mean()).item() * 100:.0f}" for each in late for site in SITES
        ]
        print("|", " | ".join([name, *cells]), "|")
    for hours in (4, 8, 12):
        print(f"Rounds every {hours} h:", share(score(on_rounds(shard, hours)).filter(HAS_VITALS)))


def main(path: Path) -> None:
    cohort, model = read_source(path, ReadSettings()), load_model()
    stays = labelled_stays([cohort]).join(
        pl.concat(cohort.map(lambda shard: shard.stays.select("stay_id", "site"), "Reading")), on="stay_id"
    )
    # The bundled check learned from the stays with the lowest draws, so these begin with the ones it never saw.
    stays = stays.sort(draw(stays["stay_id"], 0), descending=True)
    on_clean_charts(cohort, model)
    across_hospitals(cohort, stays, model)
    some = cohort.only(stays.group_by("site").head(STAYS_A_SITE)["patient_id"])
    shards = list(some.map(lambda shard: shard, "Reading"))
    under_damage(Shard(*(pl.concat(getattr(each, table) for each in shards) for table in ("stays", "events"))), model)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
