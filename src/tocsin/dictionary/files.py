"""Clinical knowledge is kept as YAML beside the module that uses it."""

from pathlib import Path
from typing import Any

import yaml

from tocsin.errors import InputError

MAX_SETTINGS_BYTES = 5_000_000


class _NoRepeats(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, so a reader could see one value while another applies."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        mapping = super().compose_mapping_node(anchor)
        first_lines: dict[str, int] = {}
        for key, _ in mapping.value:
            if isinstance(key, yaml.ScalarNode):
                line = key.start_mark.line + 1
                if key.value in first_lines:
                    raise yaml.YAMLError(
                        f'"{key.value[:60]}" is set twice, on lines {first_lines[key.value]} and {line}. Keep one.'
                    )
                first_lines[key.value] = line
        return mapping

    def construct_scalar(self, node: Any) -> str:
        # An escape can spell half of a character, which nothing could store or print.
        return str(super().construct_scalar(node)).encode().decode()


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
        with path.open("rb") as file:
            settings = yaml.load(file, _NoRepeats)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: is not valid YAML: {' '.join(str(error).split())[:300]}") from error
    if not isinstance(settings, dict):
        raise InputError(f'{path}: must hold lines of the form "setting: value".')
    return settings
