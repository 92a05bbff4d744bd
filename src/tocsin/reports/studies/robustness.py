"""The page that shows where a model holds up, and whether it knows when it does not."""

from operator import itemgetter

import polars as pl

from tocsin.evaluation.burden import EARLY_HOURS, TARGET_CAUGHT, TRUE_ALERT_HOURS
from tocsin.reports.pages.charts import GREY, chart, draw_dots, in_percent
from tocsin.reports.pages.parts import INTERVALS, Block, Bullets, Column, Figure, Page, Section, Text, table_of
from tocsin.reports.studies.shared import grouped, warnings
from tocsin.studies.results import Study
from tocsin.studies.robustness import damage
from tocsin.studies.robustness.accuracy import MIN_ONSETS
from tocsin.studies.robustness.other_alerts import GAP, MATCHED, MODEL, NEWS2_EMERGENCY
from tocsin.studies.robustness.study import CLEAN

_CONDITION, _ONSETS = Column("", "condition"), Column("Onsets", "onsets", ",")
_INDETERMINATE = Column("Indeterminate hours", "indeterminate", ".1%")
_CAUGHT = Column("Septic stays caught", "caught", ".0%")
_RANKING = [
    Column("Early onsets", "early_onsets", ","),
    Column("Early AUROC", "early_auroc", ".3f"),
    Column("NEWS2's early AUROC", "news2_early_auroc", ".3f"),
    Column("Early burden", "early_burden", ".0f"),
    Column("NEWS2's early burden", "news2_early_burden", ".0f"),
]
_AS_SET = [
    _CAUGHT,
    Column("Caught by NEWS2", "news2_caught", ".0%"),
    Column("False alerts per 100 days", "false_alerts_per_100_days", ".0f"),
    Column("NEWS2's false alerts", "news2_false_alerts_per_100_days", ".0f"),
    _INDETERMINATE,
]
_DAMAGE = [
    Column("", "damage"),
    Column("From", "start"),
    Column("Stays", "stays", ","),
    Column("Indeterminate hours", "indeterminate", ".0%"),
    Column("Reason names it", "named", ".0%", blank=""),
    Column("Status flipped", "flipped", ".0%"),
    Column("Flipped, and not indeterminate", "flipped_unnoticed", ".0%"),
]
_BEFORE = Column(f"The {TRUE_ALERT_HOURS} hours before onset", "before_onset", ".1%")
_OTHER = Column("All other hours", "other_hours", ".1%")
_VERY_SICK = Column(f"Hours with NEWS2 of {NEWS2_EMERGENCY} or more", "very_sick", ".1%")
_BOLD = Column("Caught if it never abstained", "caught_never_abstaining", ".1%")
_CAUGHT_FINELY = Column("Septic stays caught", "caught", ".1%")
_LATE = Column(f"Onsets after hour {EARLY_HOURS + 1} caught", "late_onsets_caught", ".0%")


def robustness_page(study: Study) -> Page:
    tables = study.tables
    (training, held_out, *_), model = tables["data"].to_dicts(), tables["model"].row(0, named=True)
    sections = [
        Section("Findings", [*warnings(study), Bullets(_findings(study)), *_ranking(tables["conditions"])]),
        Section("At the model's own threshold", _as_set(tables["conditions"], model["threshold"])),
        Section("Damage", _damage(tables["damage"])),
        Section("Does abstention hide sepsis?", _hidden(tables["hidden_sepsis"])),
        Section("Late onsets", _late(tables["late_onsets"])),
        Section("Data and labels", _data(tables["data"])),
    ]
    subtitle = (
        f"The {model['kind']} model, trained on {training['stays']:,} stays of {training['data']} and tested on "
        f"{held_out['stays']:,} stays of other patients."
    )
    return Page("Robustness", subtitle, sections)


def _findings(study: Study) -> list[str]:
    planted = study.tables["damage"].drop_nulls("indeterminate")
    reached = planted.filter(pl.col("indeterminate") >= damage.TARGET_INDETERMINATE)
    clean = study.tables["conditions"].filter(group=CLEAN).iter_rows(named=True)
    shares = "; ".join(f"{row['condition']}, {_INDETERMINATE.text(row)}" for row in clean)
    hidden = study.tables["hidden_sepsis"].row(0, named=True)
    late = {row["score"]: _LATE.text(row) for row in study.tables["late_onsets"].iter_rows(named=True)}
    return [
        f"Once damage has lasted {damage.LASTED_HOURS} hours, at least {damage.TARGET_INDETERMINATE:.0%} of hours are "
        f"indeterminate in {reached.height} of {planted.height} trials.",
        f"Clean hours that are indeterminate, where the aim is at most {damage.MOST_INDETERMINATE_IF_CLEAN:.0%}: "
        f"{shares}.",
        f"Septic stays caught: {_CAUGHT_FINELY.text(hidden)}. If the model never abstained: {_BOLD.text(hidden)}.",
        f"{_LATE.title}: {late[MODEL]}. By NEWS2 at the same alert rate: {late[MATCHED]}.",
    ]


def _ranking(conditions: pl.DataFrame) -> list[Block]:
    explanation = Text(
        f"Early means hours 1 to {EARLY_HOURS}. Burden is the false alerts per 100 patient-days that it takes to catch "
        f"{TARGET_CAUGHT:.0%} of septic stays under the plain snooze; lower is better. A figure is not estimable with "
        f"under {MIN_ONSETS} onsets, nor is burden where no threshold catches enough. AUROC counts the risk of "
        "indeterminate hours too. Outside checks have labels of their own kind: see Data and labels."
    )
    return [explanation, grouped(conditions, itemgetter("group"), [_CONDITION, *_RANKING], INTERVALS)]


def _as_set(conditions: pl.DataFrame, threshold: float) -> list[Block]:
    explanation = Text(
        f"The model alerts by its own policy at the threshold that training chose, a risk of {threshold:.2%}. One that "
        "is moved to the other hospital keeps the threshold of the first. NEWS2 alerts at its usual threshold, under "
        "the plain snooze. Indeterminate hours raise no alert. Where all or none are caught, resampling gives no "
        "interval: go by the number of onsets."
    )
    return [explanation, grouped(conditions, itemgetter("group"), [_CONDITION, _ONSETS, *_AS_SET], INTERVALS)]


def _damage(trials: pl.DataFrame) -> list[Block]:
    explanation = Text(
        "Each kind of damage is planted in a sample of held-out stays, from the first hour or after "
        f"{damage.MID_STAY_HOURS} hours. Impossible numbers are rejected, as they would be in a file. An hour counts "
        f"from {damage.LASTED_HOURS} hours after the stay's chart first differs from the true one. Status is flipped "
        "where the damage moves the risk across the threshold, either way; the last column is the harm that is left. "
        "Some damage leaves a chart that could be true, such as another patient's from the first hour, and no check of "
        "the values can find it."
    )
    caption = f"Reason names it: of the indeterminate hours, those whose reason names a damaged variable. {INTERVALS}"
    return [explanation, _damage_chart(trials), grouped(trials, itemgetter("family"), _DAMAGE, caption)]


def _damage_chart(trials: pl.DataFrame) -> Figure:
    with chart(8, 1 + 0.21 * trials["damage"].n_unique()) as drawn:
        draw_dots(drawn.axes, trials.with_columns(start="From " + pl.col("start")), "damage", "indeterminate", "start")
        drawn.axes.axvline(damage.TARGET_INDETERMINATE, color=GREY, linewidth=0.8)
        drawn.axes.set(xlabel="Indeterminate hours", xlim=(-0.02, 1.02))
        in_percent(drawn.axes, "x")
        return drawn.finish(f"With 95% intervals. The line is the target of {damage.TARGET_INDETERMINATE:.0%}.")


def _hidden(places: pl.DataFrame) -> list[Block]:
    stays, gap = Column("", "stays"), Column("Difference", "caught_gap", "+.1%")
    return [
        Text("The share of clean hours that are indeterminate. It should be no higher in patients who are very sick."),
        table_of(places, [stays, _BEFORE, _OTHER, _VERY_SICK]),
        Text("The same risks, threshold and policy, with and without abstention."),
        table_of(places, [stays, _ONSETS, _CAUGHT_FINELY, _BOLD, gap], INTERVALS),
    ]


def _late(scores: pl.DataFrame) -> list[Block]:
    explanation = Text(
        f"{scores['late_onsets'][0]:,} held-out stays have an onset after hour {EARLY_HOURS + 1}, and early "
        "burden leaves them out. Here NEWS2 is put through the model's alert policy, with its points in place of risk. "
        "Points are whole numbers, so no threshold has just the model's rate: the table shows the two on either side, "
        "and then the straight line between them, drawn afresh in each resample."
    )
    rate = Column("All alerts per 100 days", "alerts_per_100_days", ".0f")
    gap = scores.filter(score=GAP).row(0, named=True)
    return [
        explanation,
        table_of(scores.filter(pl.col("score") != GAP), [Column("", "score"), rate, _LATE, _CAUGHT], INTERVALS),
        Text(f"{GAP}, in late onsets caught: {Column('', _LATE.key, '+.0%').text(gap)}."),
    ]


def _data(sources: pl.DataFrame) -> list[Block]:
    explanation = Text(
        "An outside check differs from the training data in its definition of sepsis as well as in its patients, and "
        "its figures show both. Only stays with a known outcome count; sepsis on admission is left out."
    )
    names = [Column("Data", "data"), Column("Use", "use"), Column("Labelled by", "definition")]
    counts = [Column("Stays", "stays", ","), Column("Septic", "septic_stays", ",")]
    return [explanation, table_of(sources, [*names, *counts])]
