"""Labelling a cohort, and refusing to where its data could only ever say "no sepsis"."""

from dataclasses import replace
from functools import partial

import polars as pl

from tocsin.clinical.sepsis.definition import Definition, Need
from tocsin.clinical.sepsis.suspicion import antibiotics
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.lookup import Lookup
from tocsin.cohort.tables import OUTCOMES, conform
from tocsin.errors import InputError, log

# Under this share of stays, it is likelier that the export is incomplete than that nobody was tested.
_SCANT = 0.05

# What can give SOFA two points, besides an infusion; and the parts of a source that hold such things.
_ORGAN_FUNCTION = ["pao2", "platelets", "bilirubin", "creatinine", "gcs", "gcs_motor", "urine_output"]
_ORGAN_TABLES = ("laboratory results", "vital signs", "urine output", "vasopressors")


class CannotLabel(InputError):
    """The source lacks what the definition needs."""


def label_cohort(cohort: Cohort, definition: Definition) -> pl.DataFrame:
    """A row for each stay: its label, and the evidence."""
    (labels,) = label_by_each(cohort, [definition])
    if isinstance(labels, CannotLabel):
        raise labels
    return labels


def label_by_each(cohort: Cohort, definitions: list[Definition]) -> list[pl.DataFrame | CannotLabel]:
    """In one pass over the cohort."""
    coverage, *tables = zip(*cohort.map(partial(_label_shard, definitions=definitions), "Labelling"), strict=True)
    has = pl.concat(coverage)
    for holds, table in cohort.provenance.missing.items():
        if holds.startswith(_ORGAN_TABLES):
            log.warning("%s is missing. With no %s, some organ dysfunction and so some sepsis is missed.", table, holds)
    return [
        _refusal(cohort, definition, has) or _where_recorded(pl.concat(parts), definition, has)
        for definition, parts in zip(definitions, tables, strict=True)
    ]


def with_labels(cohort: Cohort, labels: pl.DataFrame, definition: str) -> Cohort:
    """The cohort with these labels in place of its own."""
    labelled = cohort.then(partial(_attach, labels=Lookup(conform(labels, OUTCOMES))))
    return replace(labelled, provenance=replace(cohort.provenance, definition=definition))


def _attach(shard: Shard, labels: Lookup) -> Shard:
    return replace(shard, labels=labels.rows(shard.stays["stay_id"]))


def _label_shard(shard: Shard, definitions: list[Definition]) -> list[pl.DataFrame]:
    """Which of the needs each stay's admission has, and then each definition's labels."""
    organs = shard.events.filter(pl.col("variable").is_in(_ORGAN_FUNCTION))
    infusions = shard.drugs.filter(
        pl.col("drug_class").is_in(["vasopressor", "inotrope"]), ~pl.col("is_order").fill_null(False)
    )
    holding: dict[Need, pl.DataFrame] = {
        "cultures": shard.cultures,
        "blood cultures": shard.cultures.filter(specimen="blood"),
        "antibiotics": antibiotics(shard.drugs, "any"),
        "intravenous antibiotics": antibiotics(shard.drugs, "intravenous"),
        "diagnoses": shard.diagnoses.filter(pl.col("system").str.starts_with("icd")),
        "fluids": shard.events.filter(pl.col("variable") == "fluid_intake"),
        "vital signs": shard.events.filter(pl.col("variable") == "heart_rate"),
        "measures of organ function": pl.concat(rows.select("admission_id") for rows in (organs, infusions)),
    }
    has = {
        need: pl.col("admission_id").is_in(rows["admission_id"].unique().implode()) for need, rows in holding.items()
    }
    return [shard.stays.select("stay_id", "site", **has), *(definition.label(shard) for definition in definitions)]


def _refusal(cohort: Cohort, definition: Definition, has: pl.DataFrame) -> CannotLabel | None:
    source = cohort.provenance
    lacking = [need for need in definition.needs if not has[need].any()]
    if has.group_by("site").agg(pl.col(definition.needs).any()).filter(pl.all_horizontal(definition.needs)).height:
        return None
    lack = f"no {' and no '.join(lacking)}" if lacking else f"no site with all of {', '.join(definition.needs)}"
    lacking = lacking or list(definition.needs)
    words = [need.split()[-1].replace("function", "laboratory") for need in lacking]
    tables = [table for holds, table in source.missing.items() if any(word in holds for word in words)]
    message = f"{source.name}: has {lack}"
    message += f" ({', '.join(dict.fromkeys(tables))} is missing)" if tables else ""
    message += f", so {definition.name} cannot tell who had sepsis."
    if any("cultures" in need for need in lacking):
        message += " Without cultures, use --definition sepsis3-antibiotics"
        message += "." if has["antibiotics"].any() else ", once the antibiotics are there."
    if source.definition:
        message += " The data has labels of its own, which train and score use when no definition is given."
    else:
        message += ' Onsets from elsewhere can be given with --labels, or in a column "sepsis_onset".'
    return CannotLabel(message)


def _where_recorded(labels: pl.DataFrame, definition: Definition, has: pl.DataFrame) -> pl.DataFrame:
    """At a site that records none of what is needed, no stay is known to be free of sepsis."""
    gaps = [
        pl.when(~pl.col(need).any().over("site")).then(pl.lit(f"its site records no {need}"))
        for need in definition.needs
    ]
    has = has.with_columns(gap=pl.coalesce(gaps))
    labels = labels.join(has.select("stay_id", "gap"), on="stay_id", maintain_order="left")
    is_unknown = pl.col("gap").is_not_null() & ~pl.col("septic").fill_null(False)
    if unknown := labels.select(is_unknown.sum()).item():
        gap = has["gap"].drop_nulls().mode().min()
        log.warning("%s leaves %s stays unlabelled, mostly because %s.", definition.name, f"{unknown:,}", gap)
    for need in definition.needs:
        recorded = has.filter(pl.col("gap").is_null())[need]
        if recorded.sum() < _SCANT * len(recorded):
            log.warning(
                "Only %d of %d stays have %s. If the export is incomplete, %s misses sepsis.",
                *(recorded.sum(), len(recorded), need, definition.name),
            )
    return labels.with_columns(
        pl.when(~is_unknown).then(pl.col("septic", "present_on_admission")),
        note=pl.when(is_unknown).then("gap").otherwise("note"),
    ).drop("gap")
