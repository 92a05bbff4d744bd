"""The whole job on a simulated hospital, through the same functions as for a real one."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from tocsin.api.arguments import Location
from tocsin.api.auditing import audit
from tocsin.api.scoring import score
from tocsin.api.validation import evaluate
from tocsin.audit.card import Card
from tocsin.evaluation.result import Evaluation
from tocsin.outputs import write_table, write_text
from tocsin.simulation import simulate_export

_SPECIFICATION = Path(__file__).with_name("demo-specification.yaml")
_FILES = ("export.csv", "scores.csv", "evaluation.json", "specification.yaml", "report.html", "card")


@dataclass(frozen=True)
class Demo:
    files: list[Path]
    scores: pl.DataFrame
    evaluation: Evaluation
    card: Card


def demo(output: Location = "tocsin-demo", *, seed: int = 0) -> Demo:
    """Write a simulated export into a folder, score it with the bundled model, and validate and audit the scores."""
    export, scores, figures, specification, report, card = (Path(output, f"simulated-{name}") for name in _FILES)
    write_table(simulate_export(seed=seed), export)
    table = score(export, scores)
    evaluation = evaluate(scores, report, json=figures)

    write_specification(specification)
    audited = audit(scores, card, spec=specification, model="boosted")
    return Demo([export, scores, figures, specification, report, card / "card.html"], table, evaluation, audited)


def write_specification(path: Path) -> None:
    today = date.today()
    write_text(_SPECIFICATION.read_text("utf-8").format(today=today, expiry=today + timedelta(days=90)), path)
