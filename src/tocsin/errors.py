"""The one error that users are meant to see."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Bad input or usage. The message names the file, the cause and, where there is one, the way out."""


def describe_faults(error: ValidationError) -> str:
    """Every faulty field at once."""
    return "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())


def printable(text: str) -> str:
    """A message that quotes a file, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
