"""What the demo shows in a terminal."""

from pathlib import Path

import polars as pl

from tocsin.audit.card import Card
from tocsin.evaluation.result import Evaluation
from tocsin.evaluation.workload import USUAL_BEDS
from tocsin.reports.card.conclusions import conclusions as card_conclusions
from tocsin.reports.evaluation import NOT_A_DEVICE
from tocsin.reports.pages.plain import show_section
from tocsin.reports.scores import SCORE_TOTALS, describe_scores
from tocsin.reports.terminal import say, show_table
from tocsin.reports.validation.conclusions import conclusions


def show_demo(scores: pl.DataFrame, evaluation: Evaluation, card: Card, files: list[Path]) -> None:
    """The last two files are the report and the card."""
    say("The patients are simulated, so the figures below say nothing about real accuracy.")
    say(describe_scores(scores.select(SCORE_TOTALS)))
    _show_first_alerts(scores)
    if evaluation.details:
        say(
            "Validation, with 95% intervals:",
            *(f"- {line}" for line in conclusions(evaluation, evaluation.details, USUAL_BEDS)),
        )
    say("", "Audit:")
    show_section(card_conclusions(card))
    *others, report, card_page = files
    say("", NOT_A_DEVICE, "Next, on your own data: tocsin score export.csv -o scores.csv", "", "Wrote:")
    say(*(f"  {file}" for file in others), f"Open the report, {report}, and the card, {card_page}.")
    say("To open the ward board on a simulated ward: tocsin demo --serve")


def show_demo_ward(link: str, shadow_unit: str, seconds_an_hour: float) -> None:
    say(
        f"The patients are simulated, and an hour passes every {seconds_an_hour:g} seconds. Answer an alert, or leave "
        "it and watch it escalate.",
        f"You are an admin, so you also see {shadow_unit}, which is in shadow mode.",
        "Open the board with this link, which works once. Ctrl-C stops the ward and deletes its database.",
        "",
        f"  {link}",
    )


def _show_first_alerts(scores: pl.DataFrame, stays: int = 6) -> None:
    alerts = scores.filter("alert").unique("stay_id", keep="first", maintain_order=True).head(stays)
    rows = [
        (stay, hour, f"{risk:.1%}", "none" if onset is None else onset, reason)
        for stay, hour, risk, onset, reason in alerts.select("stay_id", "hour", "risk", "onset_hour", "reason").rows()
    ]
    show_table(["Stay", "Hour", "Risk", "Onset", "Reason for the first alert"], rows, range(1, 4))
