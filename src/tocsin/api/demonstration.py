"""The whole job on a simulated hospital, through the same functions as for a real one."""

import os
import shutil
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from tocsin.api.arguments import Location, check_seed
from tocsin.api.auditing import audit
from tocsin.api.scoring import score
from tocsin.api.tables import write_table
from tocsin.api.validation import evaluate
from tocsin.audit.card import CARD, Card
from tocsin.errors import InputError
from tocsin.evaluation.result import Evaluation
from tocsin.outputs import check_replaceable, check_writable, replacing_folder, workspace, write_text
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
    check_seed(seed)
    *files, card = places = [Path(output, f"simulated-{name}") for name in _FILES]
    for file in files:
        check_writable(file)
    check_replaceable(card, CARD)
    # All are made before any is moved into place, so that a failure leaves no mixture of two demos.
    with workspace(card) as drafts:
        try:
            made = _make(*(drafts / place.name for place in places), seed=seed)
        except InputError as error:
            raise InputError(str(error).replace(str(drafts), str(output))) from error
        with replacing_folder(card, CARD) as folder:
            shutil.copytree(drafts / card.name, folder, copy_function=os.replace, dirs_exist_ok=True)
        for file in files:
            os.replace(drafts / file.name, file)
    return Demo([*files, card / "card.html"], *made)


def _make(*places: Path, seed: int) -> tuple[pl.DataFrame, Evaluation, Card]:
    export, scores, figures, specification, report, card = places
    write_table(simulate_export(seed=seed), export)
    table = score(export, scores)
    evaluation = evaluate(scores, report, json=figures)
    write_specification(specification)
    return table, evaluation, audit(scores, card, spec=specification, model="boosted")


def write_specification(path: Path) -> None:
    today = date.today()
    write_text(_SPECIFICATION.read_text("utf-8").format(today=today, expiry=today + timedelta(days=90)), path)
