"""The options of every command that reads data, declared once."""

import inspect
from collections.abc import Callable

from tocsin.cli.options import Cluster, DateOrder, LabDelay, Map, Timezone

_OPTIONS = {"map": Map, "timezone": Timezone, "date_order": DateOrder, "lab_delay": LabDelay, "cluster": Cluster}


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer these options in place of the command's `**reading`."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _OPTIONS.items()
    ]
    command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    command.__annotations__ |= _OPTIONS
    return command
