"""The list of commands. Each is thin, and imports tocsin.api when it runs, so that --help is instant."""

from collections.abc import Callable
from typing import Annotated

import typer
from typer import Option

from tocsin import __version__
from tocsin.cli import access, adapting, auditing, data, replaying, scoring, serving, studies, validation

# A traceback that shows local variables would show patient data.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tocsin {__version__}")
        raise typer.Exit


@app.callback()
def tocsin(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Sepsis early warning: from a hospital's own data to hourly risk, alerts and their reasons."""


_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": scoring.demo,
    "download": data.download,
    "inspect": data.inspect,
    "import": data.import_cohort,
    "export": data.export,
    "label": data.label,
    "train": scoring.train,
    "score": scoring.score,
    "evaluate": validation.evaluate,
    "audit": auditing.audit,
    "adapt": adapting.adapt,
    "study": studies.study,
    "serve": serving.serve,
    "replay": replaying.replay,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_command)
app.add_typer(access.token, name="token")
app.add_typer(access.account, name="account")
