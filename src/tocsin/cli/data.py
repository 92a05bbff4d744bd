"""Commands that get, read, write and label data."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data


def download(
    name: Annotated[str, Argument(metavar="NAME", help="An open data set, such as mimic-iv-demo or physionet-2019.")],
    output: Annotated[Path | None, Option("--output", "-o", help="The folder to fill.", show_default="NAME")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="A mirror of PhysioNet's files.")] = None,
) -> None:
    """Get an open data set from PhysioNet."""
    from tocsin import api
    from tocsin.reports.terminal import say
    from tocsin.sources.download.data_sets import DATA_SETS

    folder, about = api.download(name, output, base_url=base_url), DATA_SETS[name]
    say(f"{folder} is complete. {about.caveat or 'Its checksums match.'}", f"{about.credit}. Licence: {about.licence}.")


@reads_data
def inspect(
    data: o.Data,
    write_map: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where to write a starter --map file.", show_default="tocsin-map.yaml"),
    ] = None,
    **reading: Any,
) -> None:
    """Show what was read, converted and dropped, and why."""
    from tocsin import api
    from tocsin.reports import cohorts

    cohorts.show_account(api.inspect(data, write_map=write_map or _if_free(Path("tocsin-map.yaml")), **reading))


def _if_free(path: Path) -> Path | None:
    return path if os.access(path.parent, os.W_OK) and not path.exists() else None


@reads_data
def import_cohort(data: o.Data, output: o.FolderOutput, **reading: Any) -> None:
    """Save a source as a cohort, so that it is parsed once."""
    from tocsin import api
    from tocsin.reports.terminal import say

    source = api.import_cohort(data, output, **reading).provenance
    say(f"Imported {source.name} ({source.source}) into {output}.")


@reads_data
def export(
    data: o.Data,
    as_: Annotated[Literal["events", "hourly", "sofa", "meds", "scores"], Option("--as", help="What to write.")],
    output: Annotated[Path, Option("--output", "-o", help="The .csv or .parquet file; for meds, a folder.")],
    sofa_rules: Annotated[Literal["tocsin", "mimic-code"], Option(help="The rules for --as sofa.")] = "tocsin",
    **reading: Any,
) -> None:
    """Write clean events, the hourly table, SOFA or MEDS."""
    from tocsin import api
    from tocsin.reports.terminal import say

    api.export(data, as_, output, sofa_rules=sofa_rules, returning=[], **reading)
    say(f"Wrote {output}.")


@reads_data
def label(
    data: o.Data,
    output: o.OptionalTableOutput = None,
    definition: o.Definition = None,
    review: Annotated[
        int | None, Option(metavar="N", help="Write a sheet of N stays for chart review instead.")
    ] = None,
    reviewed: Annotated[Path | None, Option(metavar="FILE", help="Report agreement with a filled-in sheet.")] = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Find each stay's sepsis onset, with its evidence."""
    from tocsin import api
    from tocsin.reports import labels
    from tocsin.reports.terminal import say

    if reviewed:
        if output or review is not None:
            raise api.InputError("--reviewed only prints a report, so it takes neither -o nor --review.")
        labels.show_agreement(api.review_agreement(data, reviewed, definition=definition, **reading))
        return
    if output is None:
        raise api.InputError("Say where to write with -o, as in -o labels.csv.")
    table = api.label(data, output, definition=definition, review=review, seed=seed, **reading)
    say(labels.describe_sheet(table, output) if review else labels.describe_labels(table), f"Wrote {output}.")
