"""The session's successful cells, as Python that runs without Retort."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from .files import whole_file
from .outcome import Outcome, RefusedError

OPENING = """import ROOT

ROOT.gROOT.SetBatch(True)
"""
CPP_HELPERS = '''ROOT.gInterpreter.Declare("""int retort_status_of(const char *code) {
    TInterpreter::EErrorCode status = TInterpreter::kNoError;
    gInterpreter->ProcessLine(code, &status);
    return status;
}""")


def cpp(code, opening=""):
    """Runs C++ as ROOT's prompt does."""
    if ROOT.retort_status_of(opening + code):
        raise RuntimeError("cling refused this code")


def cpp_statements(code):
    cpp(code + "\\n;", opening=";\\n")


def cpp_definition(code):
    cpp(code + "\\n;", opening="namespace {}\\n")


def cpp_declaration(code):
    if not ROOT.gInterpreter.Declare(code):
        raise RuntimeError("cling refused this code")
'''


def literal(text: str) -> str:
    """As readable as Python allows."""
    if not all(c.isprintable() or c in "\n\t" for c in text) or "'''" in text or text[-1] in "\\'":
        return repr(text)
    return f"r'''{text}'''"


@dataclass
class Entry:
    name: str
    lines: list[str] = field(default_factory=list)


class Journal:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.failed: list[str] = []  # cells whose effects, up to the error, are in the session
        self.current: Entry | None = None
        self.has_cpp = False
        self.has_bindings = False

    def begin_cell(self, name: str) -> None:
        self.current = Entry(name)

    def add_python(self, code: str) -> None:
        assert self.current
        self.current.lines.append(code)

    def show_value(self, code: str) -> None:
        """Replaces a Python cell by one that leaves its value in `_`."""
        assert self.current
        self.current.lines = [code, "print(repr(_))"]

    def add_cpp(self, helper: str, code: str) -> None:
        self.has_cpp = True
        self.add_python(f"{helper}({literal(code)})")

    def add_binding(self, method: str, name: str) -> None:
        self.has_bindings = True
        self.add_python(f"cpp_bindings.{method}({name!r})")

    def end_cell(self, succeeded: bool) -> None:
        if self.current and succeeded:
            self.entries.append(self.current)
        elif self.current and self.current.lines:
            self.failed.append(self.current.name)
        self.current = None

    def _blocks(self) -> list[str]:
        blocks = [OPENING]
        if self.has_cpp:
            blocks.append(CPP_HELPERS)
        if self.has_bindings:
            source = Path(__file__).with_name("bindings.py").read_text()
            blocks.append(f"{source}\n\ncpp_bindings = Bindings(ROOT)\n")
        for entry in self.entries:
            blocks.append("\n".join([f"# {entry.name}", *entry.lines]) + "\n")
        return blocks

    def export(self, path: Path, outcome: Outcome) -> None:
        compose = {".py": _script, ".ipynb": _notebook}.get(path.suffix.lower())
        if not compose:
            raise RefusedError(f"cannot export to {path}", "end its name in .py or .ipynb")
        try:
            with whole_file(path, "export") as draft:
                draft.write_text(compose(self._blocks()), encoding="utf-8")
        except OSError as error:
            raise RefusedError(
                f"cannot write {path}: {error.strerror}", "choose another path"
            ) from None
        outcome.data = {"saved": str(path), "n_cells": len(self.entries)}
        if self.failed:
            outcome.warn(
                f"left out, though they may have done something before they failed: "
                f"{', '.join(self.failed)}. Check that no later cell depends on that."
            )


def _script(blocks: list[str]) -> str:
    lines = "\n\n".join(blocks).split("\n")
    # Python wants these first.
    lines.sort(key=lambda line: not line.startswith("from __future__ import"))
    return "\n".join(lines)


def _notebook(blocks: list[str]) -> str:
    blank: dict[str, object] = {
        "cell_type": "code",
        "metadata": {},
        "execution_count": None,
        "outputs": [],
    }
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": kernel},
        "cells": [blank | {"source": block.rstrip("\n")} for block in blocks],
    }
    return json.dumps(notebook, indent=1) + "\n"
