"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

_SOURCES = "PhysioNet 2019 files, a hospital's CSV or Parquet export, or an imported cohort."

Data = Annotated[Path, Argument(metavar="DATA", help=_SOURCES)]
SeveralData = Annotated[list[Path], Argument(metavar="DATA...", help=f"{_SOURCES} It must have labels.")]
TableOutput = Annotated[Path, Option("--output", "-o", help="The .csv or .parquet file to write.")]
FolderOutput = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Json = Annotated[Path | None, Option("--json", help="Also write the figures to this JSON file.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Trainable = Annotated[Literal["boosted"], Option(help="The kind of model.")]
Preset = Annotated[
    Literal["default", "challenge"],
    Option(help="challenge maximises PhysioNet 2019's utility, using elapsed time. It is not for a ward."),
]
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
