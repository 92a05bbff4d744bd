"""Logging a failure without the patient data that its message may quote."""

import traceback

from tocsin.errors import log
from tocsin.store.database import UNAVAILABLE


def log_failure(doing: str, error: BaseException) -> None:
    if isinstance(error, UNAVAILABLE):
        log.error("%s failed: the database is down, full or locked.", doing)
    else:
        log.error("%s failed: %s\n%s", doing, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
