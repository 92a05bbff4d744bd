"""The command line. Exit status 0 means done, 1 an audit that did not pass, 2 bad input or usage, and 70 a bug."""

import _thread
import io
import logging
import sys
import threading
import traceback

from tocsin.cli.commands import app
from tocsin.errors import InputError, printable


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def _keep_interrupts(lost: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that lands in a garbage collector's callback, and JAX spends time in one."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that cannot show a group's name must not end the job.
    sys.unraisablehook = _keep_interrupts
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
    except Exception:
        # Python's own status for a crash is 1, which would pass for an audit's breach.
        log.error("%s", traceback.format_exc())
        sys.exit(70)
