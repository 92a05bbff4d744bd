"""Clinical knowledge is kept as YAML beside the module that uses it."""

from pathlib import Path
from typing import Any

import yaml

from tocsin.errors import InputError

MAX_SETTINGS_BYTES = 5_000_000


def read_beside(module_file: str) -> Any:
    """The contents of the YAML file that has the module's name."""
    return yaml.load(Path(module_file).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)


def read_users_yaml(path: Path) -> dict[str, Any]:
    """A user's file of settings."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_SETTINGS_BYTES // 1_000_000} MB for a file of settings.")
    try:
        settings = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: is not valid YAML: {' '.join(str(error).split())[:300]}") from error
    if not isinstance(settings, dict):
        raise InputError(f'{path}: must hold lines of the form "setting: value".')
    return settings
