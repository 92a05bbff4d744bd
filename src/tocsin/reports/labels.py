"""Labels, chart review and the agreement of definitions, in a terminal."""

from pathlib import Path

import polars as pl

from tocsin.clinical.sepsis.review import Agreement
from tocsin.reports.terminal import say, show_table
from tocsin.studies.definitions import DefinitionsStudy

_MAX_NAMED = 30


def _shown(figure: float | None, form: str) -> str:
    return "not estimable" if figure is None else f"{figure:{form}}"


def describe_labels(labels: pl.DataFrame) -> str:
    septic = labels.filter("septic")
    described = (
        f"{septic.height:,} of {labels['septic'].count():,} stays are septic, "
        f"{septic['present_on_admission'].sum():,} of them on admission."
    )
    if unknown := labels["septic"].null_count():
        described += f" Another {unknown:,} cannot be labelled; the note column says why."
    return described


def describe_sheet(sheet: pl.DataFrame, path: Path) -> str:
    return (
        f"Drew {sheet.height:,} stays. Fill in reviewer_septic with yes, no or unsure, and then run this command with "
        f"--reviewed {path} in place of --review and -o."
    )


def show_agreement(found: Agreement) -> None:
    say(f"{found.reviewed:,} stays have a verdict.")
    strata = [
        (stratum, f"{stays:,}", reviewed, septic, f"{low:.0%} to {high:.0%}" if reviewed else "-")
        for stratum, stays, reviewed, septic, low, high in found.strata.rows()
    ]
    show_table(["Label", "Stays", "Reviewed", "Judged septic", "95% interval"], strata, range(1, 5))
    figures = [
        ("Agreement", _shown(found.agreement, ".1%")),
        ("Cohen's kappa", _shown(found.kappa, ".2f")),
        ("Sensitivity", _shown(found.sensitivity, ".1%")),
        ("Specificity", _shown(found.specificity, ".1%")),
        ("Positive predictive value", _shown(found.positive_predictive_value, ".1%")),
        ("Median hours from the reviewer's onset to the label's", _shown(found.median_onset_gap_hours, "+.1f")),
    ]
    show_table(["Labels against the reviewer, weighted to the cohort", ""], figures, range(1, 2))
    if found.disagreements:
        say(f"They disagree on {len(found.disagreements):,} stays: {', '.join(found.disagreements[:_MAX_NAMED])}.")


def show_definitions(study: DefinitionsStudy) -> None:
    counts = [
        (name, f"{labelled:,}", f"{septic:,}", f"{early:,}") for name, labelled, septic, early in study.counts.rows()
    ]
    show_table(["Definition", "Stays labelled", "Septic", "On admission"], counts, range(1, 4))
    pairs = [
        (first, second, *(f"{n:,}" for n in sizes), _shown(jaccard, ".2f"), _shown(kappa, ".2f"), _shown(gap, "+.1f"))
        for first, second, _, *sizes, jaccard, kappa, gap in study.pairs.rows()
    ]
    show_table(["First", "Second", "Both", "First only", "Second only", "Jaccard", "Kappa", "Gap"], pairs, range(2, 8))
    say("Gap: the median hours from the first's onset to the second's.", *study.not_possible.values())
