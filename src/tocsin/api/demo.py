"""The main job on a simulated hospital, through the same functions as for a real one."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tocsin.api.arguments import Location
from tocsin.api.scoring import score
from tocsin.api.validation import evaluate
from tocsin.evaluation import Evaluation
from tocsin.outputs import write_table
from tocsin.simulation import simulate_export


@dataclass(frozen=True)
class Demo:
    files: list[Path]
    scores: pl.DataFrame
    evaluation: Evaluation


def demo(output: Location = "tocsin-demo", *, seed: int = 0) -> Demo:
    """Write a simulated export into a folder, score it with the bundled model, and evaluate the scores."""
    export, scores, figures = (
        Path(output, f"simulated-{name}") for name in ("export.csv", "scores.csv", "evaluation.json")
    )
    write_table(simulate_export(seed=seed), export)
    table = score(export, scores)
    return Demo([export, scores, figures], table, evaluate(scores, json=figures))
