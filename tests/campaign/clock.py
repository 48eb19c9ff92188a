"""Deadlines that do not run while a shared server is being restarted."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 120

_lock = threading.Lock()
_seconds_stopped = 0.0
_stopped_at: float | None = None


class HangError(Exception):
    """Something did not happen in time, with no fault in force."""


def now() -> float:
    with _lock:
        return (_stopped_at or time.monotonic()) - _seconds_stopped


@contextmanager
def stopped() -> Iterator[None]:
    """For one thread at a time."""
    global _seconds_stopped, _stopped_at
    start = _stopped_at = time.monotonic()
    try:
        yield
    finally:
        with _lock:
            _seconds_stopped += time.monotonic() - start
            _stopped_at = None


def holds_in_time(
    condition: Callable[[], object], seconds: float = PATIENCE_SECONDS, pause: float = 0.7
) -> bool:
    deadline = now() + seconds
    while not condition():
        if now() > deadline:
            return False
        time.sleep(pause)
    return True


def wait_for(what: str, condition: Callable[[], object]) -> None:
    if not holds_in_time(condition):
        raise HangError(f"waited {PATIENCE_SECONDS} s for {what}")
