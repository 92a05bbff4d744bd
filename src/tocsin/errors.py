"""The one error that users are meant to see, and the log for what they should know of."""

import errno
import logging
import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

log = logging.getLogger("tocsin")


class InputError(ValueError):
    """Bad input or usage. The message names the file, the cause and, where there is one, the way out."""


def describe_faults(error: ValidationError) -> str:
    """Every faulty field at once."""
    return "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())


def lack_of_room(error: Exception) -> str | None:
    """Why a write ran out of room, if it did. Polars and DuckDB say so only in the text of errors of their own."""
    if isinstance(error, InputError):
        return None
    causes = map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
    return next((cause for cause in causes if cause in str(error)), None)


def printable(text: str) -> str:
    """A message that quotes a file, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
