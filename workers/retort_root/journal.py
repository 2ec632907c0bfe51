"""Reads a session's journal, which the server writes (src/server/root/journal.h)."""

import contextlib
import json
from typing import Any

Entry = dict[str, Any]


def read(path: str | None) -> list[Entry]:
    """The calls whose effects are in the session, in order."""
    entries: dict[int, Entry] = {}
    if path is None:
        return []
    with open(path, "rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError):  # a line that was cut short
                entry = json.loads(line)
                if entry.get("kept"):
                    entries[entry["cell"]] = entry
                for number in entry.get("undone", ()):
                    entries.pop(number, None)
    return list(entries.values())
