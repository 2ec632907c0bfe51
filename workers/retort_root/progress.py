"""Tells a waiting client how far a long call has come."""

import time
from collections.abc import Callable, Iterator

CHUNK = 200_000  # entries; Python heeds an interrupt only between two
EVERY_SECONDS = 0.5

listeners: list[Callable[[str], None]] = []
_last_report = [0.0]


def report(text: str) -> None:
    _last_report[0] = time.monotonic()
    for listener in listeners:
        listener(text)


def chunks(n_entries: int, what: str) -> Iterator[tuple[int, int]]:
    for first in range(0, n_entries, CHUNK):
        if first and time.monotonic() - _last_report[0] > EVERY_SECONDS:
            report(f"{what}: {first:,} of {n_entries:,} entries")
        yield first, min(first + CHUNK, n_entries)
