"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

_SOURCES = (
    "A hospital's export; MIMIC, eICU, MEDS, FHIR, HL7 v2 or PhysioNet 2019 data; "
    "an imported cohort; or the service's database."
)

# Text, since a Path would mangle a database's URL.
Data = Annotated[str, Argument(metavar="DATA", help=_SOURCES)]
SeveralData = Annotated[list[str], Argument(metavar="DATA...", help=_SOURCES)]
TableOutput = Annotated[Path, Option("--output", "-o", help="The .csv or .parquet file to write.")]
OptionalTableOutput = Annotated[Path | None, Option("--output", "-o", help="The .csv or .parquet file to write.")]
FolderOutput = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Json = Annotated[Path | None, Option("--json", help="Also write the figures to this JSON file.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Kind = Literal["boosted", "composer", "insight", "ffnn"]
Preset = Annotated[
    Literal["default", "challenge"],
    Option(help="challenge maximises PhysioNet 2019's utility, using elapsed time. It is not for a ward."),
]
Sensitivity = Annotated[
    float | None, Option(metavar="SHARE", help="Guarantee to catch this share of septic stays, as in 0.8.")
]
AlertBudget = Annotated[
    float | None, Option(metavar="N", help="Guarantee at most this many alerts per 100 patient-days.")
]
Confidence = Annotated[float | None, Option(metavar="SHARE", help="How sure a guarantee is.", show_default="0.9")]
Timezone = Annotated[str | None, Option(help="Where times without a zone are from, as in Europe/London.")]
DateOrder = Annotated[
    Literal["day-first", "month-first"] | None,
    Option(help="How to read 03/04/2026, where no date settles it."),
]
LabDelay = Annotated[
    float | None,
    Option(
        metavar="MINUTES",
        show_default="60",
        help="How long a laboratory result takes, where no column says when it was known.",
    ),
]
Map = Annotated[Path | None, Option("--map", help="A YAML file that names what the dictionary does not know.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler, as in tcp://HOST:8786.")
]
Definition = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="sepsis3 (the default), sepsis3-mimic, sepsis3-challenge, sepsis3-antibiotics, sepsis2, severe-sepsis, "
        "septic-shock, cdc-ase, or a YAML file of your own.",
    ),
]
Labels = Annotated[Path | None, Option(metavar="FILE", help="Outcomes from a table of stay_id and onset.")]
ScoreLabels = Annotated[
    Path | None,
    Option("--labels", metavar="FILE", help="Outcomes from a table of stay_id and onset, as `label` writes."),
]
ScoreCohort = Annotated[
    str | None,
    Option(
        "--cohort",
        metavar="DATA",
        help="The data that was scored. It supplies outcomes, groups and all else that the table lacks.",
    ),
]
Column = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="Which column has a role, as in risk=SEPSIS_SCORE. May be repeated."),
]
LabelLead = Annotated[
    float | None,
    Option(metavar="HOURS", help="How long before onset the label turns 1.", show_default="the table's own, else 6"),
]
Horizon = Annotated[
    int | None, Option(metavar="HOURS", help="How long before onset the label turns 1.", show_default="the model's")
]
ScoringModel = Annotated[
    str | None,
    Option(help="A model folder, or boosted, composer, insight, sirs, qsofa, mews or news2.", show_default="boosted"),
]
DEFAULT_DB = "sqlite:///tocsin.db"
Db = Annotated[str, Option(metavar="URL", envvar="TOCSIN_DB", help="The service's database: SQLite or PostgreSQL.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Only stays that had ended by this day, as in 2026-03-14.")]
