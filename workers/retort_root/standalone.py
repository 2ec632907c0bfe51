"""What an exported script or notebook calls, to do as the session did. Each text begins and ends
with a line break that is not part of it."""

import base64
import itertools
import json
import os
import sys
import tempfile
import traceback
from pathlib import Path

import ROOT

from .bridge import Bridge
from .calls import CallRunner
from .outcome import Outcome, plain

__all__ = [
    "cpp",
    "earlier_version",
    "present_versions",
    "python",
    "root_canvas",
    "root_histogram",
    "show_canvases",
]

ROOT.gROOT.SetBatch(True)
_pictures = tempfile.TemporaryDirectory()
_numbers = itertools.count(1)  # what a definition replaces depends on whether it is in another cell
_variables = vars(sys.modules["__main__"])
_runner = CallRunner(Bridge(ROOT), _variables, Path(_pictures.name), lambda _place: None)


def _perform(action: str, fails_with: str | None = None, **arguments: object) -> Outcome:
    outcome = Outcome()
    _runner.bridge.take_messages()  # those of plain Python, which ROOT has printed
    _runner.bridge.take_cling_failure()
    sys.stdout.flush()
    _runner.perform({"action": action, "number": next(_numbers)} | arguments, outcome)
    _runner.bridge.flush_output()
    for message in outcome.messages:
        if message.location == "Retort":
            print(f"Warning: {message.text}", file=sys.stderr)
    if outcome.error_type not in (None, fails_with):
        raise RuntimeError(outcome.error)
    if outcome.value is not None:
        print(outcome.value)
    return outcome


def cpp(code: str, fails_with: str | None = None) -> None:
    """A C++ cell. One that failed in the session may have done something first."""
    _perform("cpp", fails_with, code=code[1:-1])


def python(code: str, fails_with: str) -> None:
    """A Python cell that failed in the session, and may have done something first."""
    try:
        exec(code[1:-1], _variables)
    except Exception as error:
        if type(error).__name__ != fails_with:
            raise
        traceback.print_exc(limit=0)


def root_histogram(**arguments: object) -> None:
    print(json.dumps(plain(_perform("histogram", None, **arguments).data)))


def root_canvas(**arguments: object) -> None:
    _perform("canvas", None, **arguments)


def earlier_version(path: str, text: str) -> None:
    """Of a macro or a header, which was edited after the cell that follows."""
    _runner.cpp.macros.earlier_versions[os.path.abspath(path)] = text[1:-1]


def present_versions() -> None:
    _runner.cpp.macros.earlier_versions.clear()


class Pictures(list[bytes]):
    def _repr_html_(self) -> str:
        images = (base64.b64encode(png).decode() for png in self)
        return "".join(f'<img src="data:image/png;base64,{image}">' for image in images)

    def __repr__(self) -> str:
        return f"<{len(self)} pictures>"


def show_canvases() -> Pictures:
    """Paints those that have changed, which makes their titles and boxes. A notebook shows them."""
    outcome = Outcome()
    _runner.gallery.show_changes(outcome)
    return Pictures(Path(str(canvas["path"])).read_bytes() for canvas in outcome.canvases)
