"""Ctrl-C, SIGTERM and a closed terminal all unwind the command, so that its drafts and temporary folders go."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tocsin.errors import log

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    received: list[int] = []

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    sys.unraisablehook = _keep_interrupts
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)
    try:
        yield
    except BaseException:
        # Libraries turn an interrupt into errors of their own, so it is known by the signal.
        if not received:
            raise
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)  # A second Ctrl-C must not cut short the removal of folders.
        log.error("Stopped. No file is left half written.")
        sys.exit(128 + received[0])


def _keep_interrupts(lost: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that lands in a garbage collector's callback, and JAX spends time in one."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)
