"""Clinical knowledge is kept as YAML beside the module that uses it."""

from pathlib import Path
from typing import Any

import yaml


def read_beside(module_file: str) -> Any:
    """The contents of the YAML file that has the module's name."""
    return yaml.load(Path(module_file).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)
