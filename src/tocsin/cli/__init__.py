"""The command line. Exit status 0 means done, and 2 bad input or usage."""

import logging
import sys

from tocsin.cli.commands import app
from tocsin.errors import InputError, printable


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def main() -> None:
    log, handler = logging.getLogger("tocsin"), logging.StreamHandler()
    handler.setFormatter(_Printable())
    log.addHandler(handler)
    try:
        app(prog_name="tocsin")
    except InputError as error:
        log.error("Error: %s", error)
        sys.exit(2)
    except OSError as error:
        log.error("Error: %s", f"{error.filename}: {error.strerror}." if error.filename else error)
        sys.exit(2)
