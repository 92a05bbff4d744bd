"""The card's records as tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from tocsin.audit.card import Card
from tocsin.audit.findings import heading, title
from tocsin.audit.groups import EVERYONE
from tocsin.evaluation.burden import TRUE_ALERT_HOURS
from tocsin.reports.pages.parts import INTERVALS, Block, Bullets, Cell, Column, RowGroup, Table, table_of

GROUP, STAYS = Column("Group", "group"), Column("Stays", "stays", ",")
AUROC = Column("AUROC", "auroc", ".3f")
MISSED, FALSE_ALARMS = Column("Missed (FNR)", "fnr", ".1%"), Column("False alarms (FPR)", "fpr", ".1%")
ECE = Column("Calibration error", "ece", ".4f")
BY_METRIC = {
    column.key: column for column in (AUROC, MISSED, FALSE_ALARMS, ECE, Column("Share alerted on", "alert_rate", ".1%"))
}

_MOST_NAMED = 6


def flat(record: BaseModel, **more: Any) -> dict[str, Any]:
    """A record's fields, with its intervals where a `Column` looks for them."""
    fields = dict(record)
    for name, interval in record:
        # Where every patient fared alike, so does every resample. An interval of no width would look like certainty.
        if name.endswith("_95ci") and interval and interval[0] < interval[1]:
            fields[name.replace("_95ci", "_low")], fields[name.replace("_95ci", "_high")] = interval
    return fields | more


def by_group(rows: Iterable[Mapping[str, Any]], columns: Sequence[Column], caption: str = INTERVALS) -> list[Block]:
    """A table with a heading for each column of groups, and then why any of its figures is not estimable."""
    rows = list(rows)
    groups = [
        RowGroup("" if name == EVERYONE else heading(name), [[column.cell(row) for column in columns] for row in own])
        for name, own in groupby(rows, lambda row: row["column"])
    ]
    lacking: dict[str, list[str]] = defaultdict(list)
    shown = {column.key for column in columns}
    for row in rows:
        for reason in dict.fromkeys(why for key, why in row.get("not_estimable", {}).items() if key in shown):
            lacking[reason].append(title(row["column"], row["group"]))
    reasons = [
        f"Not estimable{'' if len(who) == len(rows) else ' for ' + some(who)}: {reason}."
        for reason, who in lacking.items()
    ]
    return [table_of(groups, columns, caption), *([Bullets(reasons)] if reasons else [])]


def some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return "; ".join(names[:_MOST_NAMED]) + (f"; and {more:,} more" if more > 0 else "")


def facts(headers: tuple[str, str], pairs: Mapping[str, object], blank: str = "not known") -> Table:
    rows = [[Cell(name), Cell(blank if value in (None, "") else str(value))] for name, value in pairs.items()]
    return Table(headers, [RowGroup("", rows)], [False, False])


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """For a ceiling, which is shown as it was written."""
    return f"{share * 100:g}%"


def meanings(card: Card) -> str:
    """What the two error rates count."""
    if not card.is_hourly:
        return "Missed is the share of septic stays with no alert, and false alarms the share of other stays with one."
    if card.unit == "hour":
        return (
            "Missed is the share of positive hours that were not high, and false alarms the share of other hours that "
            "were."
        )
    return (
        f"Missed is the share of septic stays with no alert in the {TRUE_ALERT_HOURS} hours before onset, and false "
        "alarms the share of other stays with any alert."
    )
