"""Carries out cells and typed calls: all that a session shares with its exported script."""

import locale
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import histogram
from .bridge import Bridge
from .cling import CellFailedError, Cling
from .cpp_cell import CppRunner
from .gallery import Gallery
from .listing import Request, choose_from
from .outcome import Outcome, RefusedError
from .python_cell import PythonRunner


def _restore_decimal_point(outcome: Outcome) -> None:
    """With a decimal comma, ROOT reads the cut x>0.5 as x>0 and says nothing."""
    if locale.localeconv()["decimal_point"] != ".":
        locale.setlocale(locale.LC_NUMERIC, "C")
        outcome.warn(
            "the cell set a locale with a decimal comma, under which ROOT misreads the numbers in "
            "formulas; LC_NUMERIC is now C again"
        )


class CallRunner:
    def __init__(
        self,
        bridge: Bridge,
        variables: dict[str, Any],
        directory: Path,
        note_place: Callable[[str], None],
    ) -> None:
        """Pictures go to `directory`."""
        self.bridge = bridge
        self.python = PythonRunner(variables)
        self.cpp = CppRunner(Cling(bridge, note_place))
        self.gallery = Gallery(bridge, note_place, directory)
        self.actions: dict[str, Callable[[Request, Outcome], None]] = {
            "python": self._run_cell,
            "cpp": self._run_cell,
            "histogram": self._histogram,
            "canvas": self._canvas,
        }

    def perform(self, request: Request, outcome: Outcome) -> None:
        self.cpp.begin_cell(f"cell_{request['number']}")
        try:
            self.actions[request["action"]](request, outcome)
        except RefusedError as error:
            outcome.fail("InputError", str(error))
        except CellFailedError as error:
            outcome.fail(*error.args)
        except (Exception, KeyboardInterrupt) as error:
            outcome.fail(type(error).__name__, str(error))
        self.cpp.end_cell(outcome)
        _restore_decimal_point(outcome)
        errors = [f"{m.level} in <{m.location}>: {m.text}" for m in outcome.messages if m.is_error]
        if errors and not outcome.error_type:
            outcome.fail("RootError", "\n".join(errors))

    def _run_cell(self, request: Request, outcome: Outcome) -> None:
        code = request["code"].removeprefix("\ufeff")
        if request["action"] == "python":
            self.python.run(code, self.cpp.cell, outcome)
            if outcome.error_type in ("TypeError", "ReferenceError"):
                refusals = self.cpp.redefiner.held.refusals(code, self.python.variables)
                outcome.fail(outcome.error_type, "\n".join([outcome.error or "", *refusals]))
        else:
            self.cpp.run(code, outcome)

    def _histogram(self, request: Request, outcome: Outcome) -> None:
        histogram.make(self.cpp, self.python.variables, request, outcome)
        self.gallery.show_again(histogram.CANVAS)

    def _canvas(self, request: Request, outcome: Outcome) -> None:
        canvases = self.gallery.canvases()
        name = request.get("name", self.gallery.newest())
        if name not in canvases:
            remedy = choose_from(name or "", canvases) if canvases else "draw one first"
            raise RefusedError(f"there is no canvas{f' {name!r}' if name else ''}", remedy)
        if "path" in request:
            path = Path(request["path"]).expanduser().absolute()
            self.gallery.save(name, path)
            outcome.data = {"saved": str(path)}
        else:
            self.gallery.show_again(name)
