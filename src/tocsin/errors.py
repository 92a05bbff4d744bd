"""The one error that users are meant to see."""

import re


class InputError(ValueError):
    """Bad input or usage. The message names the file, the cause and, where there is one, the way out."""


def printable(text: str) -> str:
    """A message that quotes a file, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
