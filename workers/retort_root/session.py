"""Carries out the server's requests."""

import signal
import sys
from pathlib import Path
from types import FrameType, ModuleType

from . import export, inspect_file, inspect_session, journal
from .black_box import BlackBox
from .bridge import Bridge
from .calls import CallRunner
from .listing import Request
from .outcome import Outcome
from .replay import Replay

MOST_SOURCE = 500_000  # characters of macros that one cell's entry in the journal may hold


class Interrupts:
    """Turns the server's repeated SIGINTs into one KeyboardInterrupt, and only inside a cell."""

    def __init__(self) -> None:
        self.armed = False
        self.fired = False

    def __call__(self, _number: int, _frame: FrameType | None) -> None:
        if self.armed:
            self.armed, self.fired = False, True
            raise KeyboardInterrupt


class Session(CallRunner):
    def __init__(self, bridge: Bridge, box: BlackBox, directory: Path) -> None:
        # A real __main__, so that pickle and multiprocessing find what cells define.
        sys.modules["__main__"] = main = ModuleType("__main__")
        vars(main)["ROOT"] = bridge.root
        super().__init__(bridge, vars(main), directory, box.note_place)
        self.box = box
        self.gallery.resume()
        self.interrupts = Interrupts()
        self.actions |= {"inspect": self._inspect, "export": self._export}
        signal.signal(signal.SIGINT, self.interrupts)

    def serve(self, request: Request) -> Outcome:
        outcome = Outcome()
        self.interrupts.fired = False
        try:
            self.interrupts.armed = True
            try:
                if request["action"] == "replay":
                    Replay(self, self.box.files, outcome).run(request)
                else:
                    self.perform(request, outcome)
            finally:
                self.interrupts.armed = False
        except (Exception, KeyboardInterrupt) as error:
            outcome.fail(type(error).__name__, str(error))
            outcome.must_undo = True
        outcome.interrupted = self.interrupts.fired
        outcome.must_undo |= outcome.interrupted
        self.box.note_place("")
        return outcome

    def perform(self, request: Request, outcome: Outcome) -> None:
        # Set each time, for ROOT and libraries install handlers of their own.
        signal.signal(signal.SIGINT, self.interrupts)
        with self.box.files.watched():
            super().perform(request, outcome)
        outcome.must_undo |= self.interrupts.fired
        sources = self.cpp.macros.read_in_cell
        if sources and sum(map(len, sources.values())) <= MOST_SOURCE:
            outcome.record["sources"] = sources

    def _inspect(self, request: Request, outcome: Outcome) -> None:
        if "path" in request:
            outcome.data = inspect_file.describe(self.bridge, request)
        else:
            inspect_session.describe(self.python, self.cpp, self.gallery, request, outcome)

    def _export(self, request: Request, outcome: Outcome) -> None:
        path = Path(request["path"]).expanduser().absolute()
        export.write(journal.read(request.get("journal")), path, outcome)
