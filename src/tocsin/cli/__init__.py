"""The command line.

Exit status 0 means done, 1 an audit that did not pass, 2 bad input or usage, 70 a bug, and 128 plus a signal's number
that it was stopped.
"""

import atexit
import gc
import io
import logging
import sys
import traceback

from tocsin.cli.commands import app
from tocsin.cli.stopping import stopping_cleanly
from tocsin.errors import InputError, log, printable


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def main() -> None:
    # Imports make a million objects and next to no garbage. Sweeping them over and over is a tenth of a short job.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that cannot show a group's name must not end the job.
    handler = logging.StreamHandler()
    handler.setFormatter(_Printable())
    log.addHandler(handler)
    logging.getLogger("distributed.client").disabled = True  # It logs tracebacks of what ends in an InputError.
    try:
        with stopping_cleanly():
            app(prog_name="tocsin")
    except InputError as error:
        log.error("Error: %s", error)
        sys.exit(2)
    except OSError as error:
        log.error("Error: %s", f"{error.filename}: {error.strerror}." if error.filename else error)
        sys.exit(2)
    except Exception:
        # Python's own status for a crash is 1, which would pass for an audit's breach.
        log.error("%s", traceback.format_exc())
        sys.exit(70)
