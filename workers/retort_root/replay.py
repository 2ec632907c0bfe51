"""Runs a journal's calls again in a new session, and says where they turn out differently."""

import contextlib
import itertools
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from . import journal, progress
from .calls import CallRunner
from .include_path import read_source
from .journal import Entry
from .listing import Request, Row
from .outcome import Outcome, plain
from .written_files import WrittenFiles

ADDRESS = re.compile(r"0x[0-9a-f]{6,}")
CUT = re.compile(r"\n?\[\.\.\. .*?\]\n?")  # where the server has shortened a text
MOST_LISTED = 12
SHOWN = 100  # characters of a difference


@contextlib.contextmanager
def _output_in(out: IO[bytes], err: IO[bytes]) -> Iterator[None]:
    saved = {fd: os.dup(fd) for fd in (1, 2)}
    os.dup2(out.fileno(), 1)
    os.dup2(err.fileno(), 2)
    try:
        yield
    finally:
        for fd, copy in saved.items():
            os.dup2(copy, fd)
            os.close(copy)


def _lines(text: str) -> list[str]:
    """Without what differs from run to run: addresses and progress bars."""
    return [ADDRESS.sub("0x", line) for line in text.split("\n") if "\r" not in line]


def _text_difference(then: str | None, now: str | None) -> tuple[str, str] | None:
    """The first line that differs. Of a text that was cut, only whole lines of its ends count."""
    head, *rest = map(_lines, CUT.split(then or ""))
    lines = _lines(now or "")
    if rest:
        pairs = [*zip(head[:-1], lines), *zip(rest[-1][:0:-1], reversed(lines))]  # noqa: B905
    else:
        pairs = list(itertools.zip_longest(head, lines, fillvalue=""))
    return next(((old, new) for old, new in pairs if old != new), None)


def _excerpts(then: str, now: str) -> Row:
    start = max(0, len(os.path.commonprefix([then, now])) - SHOWN // 2)
    return {"first": then[start : start + SHOWN], "now": now[start : start + SHOWN]}


def _differences(entry: Entry, outcome: Outcome, stdout: str) -> Iterator[Row]:
    result = entry["result"]
    if result["error_type"] != outcome.error_type:
        now = (outcome.error or "no error").splitlines()[-1]
        yield {"in": "error", "first": result["error_type"] or "no error", "now": now[: 2 * SHOWN]}
    for field, text in ("stdout", stdout), ("value", outcome.value):
        if found := _text_difference(result[field], text):
            yield {"in": field} | _excerpts(*found)
    for field, value in outcome.data.items():
        if field != "saved" and plain(value) != (then := entry["data"].get(field)):
            yield {"in": field} | _excerpts(str(then), str(plain(value)))
            break
    first = {canvas["name"]: Path(canvas["path"]) for canvas in result.get("canvases", ())}
    for canvas in outcome.canvases:
        old = first.get(canvas["name"])
        if old and old.is_file() and old.read_bytes() != Path(str(canvas["path"])).read_bytes():
            yield {"in": f"canvas {canvas['name']}", "first": str(old), "now": canvas["path"]}


class Replay:
    def __init__(self, session: CallRunner, files: WrittenFiles, outcome: Outcome) -> None:
        self.session = session
        self.files = files
        self.outcome = outcome
        self.differences: list[Row] = []

    def run(self, request: Request) -> None:
        entries = journal.read(request["journal"])
        undone = [entry for entry in entries if entry["cell"] in request["without"]]
        entries = [entry for entry in entries if entry not in undone]
        overwrites = bool(request.get("overwrite"))
        with contextlib.nullcontext() if overwrites else self.files.spared():
            for i, entry in enumerate(entries):
                progress.report(f"Replaying cell_{entry['cell']}, {i + 1} of {len(entries)}")
                if not overwrites:
                    self.files.hide(entry.get("created", ()))
                if not self._step(entry):
                    return
        data = self.outcome.data
        data |= {"n_cells": len(entries), "n_differences": len(self.differences)}
        data["differences"] = self.differences[:MOST_LISTED]
        if undone:
            data["undone"] = [entry["cell"] for entry in undone][-10 * MOST_LISTED :]
        if not overwrites:
            self._tell_of_spared_files()
        self._tell_of_macros(entries)
        written = [p for e in undone for p in (*e.get("created", ()), *e.get("changed", ()))]
        self.outcome.not_restored += [
            f"{path} was written by a cell that is undone, and keeps that."
            for path in dict.fromkeys(written)
            if not (
                overwrites
                and any(path in (*e.get("created", ()), *e.get("changed", ())) for e in entries)
            )
        ]
        self.session.gallery.show_all_again()

    def _step(self, entry: Entry) -> bool:
        """False if the replay cannot go on."""
        step = Outcome()
        macros = self.session.cpp.macros
        macros.earlier_versions = entry.get("sources", {})
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            with _output_in(out, err):
                self.session.perform(entry["request"] | {"number": entry["cell"]}, step)
                if not step.must_undo:
                    self.session.gallery.show_changes(step)
            macros.earlier_versions = {}
            out.seek(0)
            stdout = out.read().decode(errors="replace")
            if step.must_undo:
                err.seek(0)
                sys.stderr.write(err.read().decode(errors="replace"))
        if step.must_undo:
            self.outcome.must_undo = True
            self.outcome.fail(
                step.error_type or "Interrupted",
                f"cell_{entry['cell']} failed this time: {step.error}",
            )
        self.differences += [{"cell": entry["cell"]} | d for d in _differences(entry, step, stdout)]
        return not step.must_undo

    def _tell_of_spared_files(self) -> None:
        spared, renamed = self.files.end_replay()
        if spared:
            self.outcome.data["not_overwritten"] = [path[-SHOWN:] for path in spared[:MOST_LISTED]]
        self.outcome.not_restored += [
            f"{path} was open for writing. It is untouched, and the session's handle now writes to "
            f"{name}; restore with overwrite true to write to the file itself."
            for path, name in renamed.items()
        ]

    def _tell_of_macros(self, entries: list[Entry]) -> None:
        loaded = {path: text for e in entries for path, text in e.get("sources", {}).items()}
        for path, text in loaded.items():
            if not os.path.isfile(path) or read_source(path) != text:
                self.outcome.warn(
                    f"the session has {path} as it was when it was loaded; load it again for what "
                    "is in it now"
                )
