"""The report's names for things, and its way of writing a figure."""

from tocsin.evaluation.resampling import Row, with_interval
from tocsin.evaluation.result import Evaluation
from tocsin.reports.pages.parts import Column, Text

BASELINES = {"news2": "NEWS2", "random": "Random score", "elapsed_time": "Elapsed time", "blind_timer": "Blind timer"}

_GROUPS = {"age_band": "Age", "setting": "Care setting"}

FIGURES = {
    "burden": Column("False alerts per 100 patient-days, to catch 80%", "burden", ".0f"),
    "early_burden": Column("The same in hours 1 to 48", "early_burden", ".0f"),
    "auroc": Column("AUROC", "auroc", ".3f"),
    "early_auroc": Column("AUROC in hours 1 to 48", "early_auroc", ".3f"),
    "auprc": Column("AUPRC", "auprc", ".3f"),
    "snoozed_auroc": Column("Snoozed AUROC", "snoozed_auroc", ".3f"),
}


def figure(evaluation: Evaluation, name: str) -> Row:
    """As `value` with its interval. A rate at the operating point is named as in by_hour.ppv."""
    part, _, rate = name.partition(".")
    value = getattr(evaluation, part)
    return with_interval("value", (value or {}).get(rate) if rate else value, evaluation.intervals.get(name))


def written(row: Row, form: str, key: str = "value", scale: float = 1) -> str:
    """With its interval in brackets."""
    scaled = {name: None if cell is None else cell * scale for name, cell in row.items() if name.startswith(key)}
    return Column("", key, form).text(scaled)


def group_title(column: str) -> str:
    return _GROUPS.get(column, column.capitalize())


def not_estimable(reason: str) -> Text:
    return Text(f"Not estimable: {reason}.", is_warning=True)
