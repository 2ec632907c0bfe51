"""The worker's loop. src/server/root/worker.h describes its messages."""

import os
import sys
from pathlib import Path
from typing import Any

from . import hot_pages, progress
from .black_box import BlackBox
from .bridge import Bridge
from .link import Link
from .listing import Request
from .outcome import Outcome, sendable
from .session import Session
from .standby import Standby

EVENTS_MS = 20  # between turns of ROOT's event loop
# A fork keeps a core busy for milliseconds, and the server and the client have a reply to handle.
COURTESY_MS = 1


class Worker:
    def __init__(self, link: Link, session: Session, standby: Standby | None) -> None:
        self.link = link
        self.session = session
        self.standby = standby
        self.pid = os.getpid()
        self.last_kept = 0  # the number of the last cell whose effects are in memory
        self.handles_events = True
        self.hot_pages: hot_pages.Runs = []

    def run(self) -> None:
        """Until the server hangs up."""
        self._announce([])
        while self._save():
            self._idle()
            if self.standby and self.standby.checkpoint and not self.standby.is_alive():
                self.standby.checkpoint = None  # it was killed; the next cell needs another
            elif request := self.link.receive():
                self._answer(request)
            else:
                break
        if self.standby:
            self.standby.replace(0)
        self.session.bridge.root.gROOT.CloseFiles()  # Python's own exit leaves them unfinished

    def _announce(self, notes: list[str]) -> None:
        self.link.send({"ready": self.pid, "last_kept": self.last_kept, "notes": notes})

    def _save(self) -> bool:
        """Leaves a standby, which comes back here if it has to take over."""
        while self.standby and not self.standby.checkpoint:
            if not self.link.has_news(COURTESY_MS):
                self.hot_pages = hot_pages.written_since_fork()
            notes = self.standby.renew()
            if notes is None:
                break
            self.pid = os.getpid()
            self.handles_events = False  # if an event was the cause, it would be so for ever
            self.session.gallery.resume()
            if not self.link.await_resume():
                return False
            self._announce([sendable(note) for note in notes])
        return True

    def _idle(self) -> None:
        """Until the server sends something."""
        if self.standby and not self.link.has_news():
            hot_pages.copy(self.hot_pages, self.link.has_news)
            self.standby.reap()
        while not self.link.has_news(EVENTS_MS):
            if self.handles_events:
                self.session.bridge.handle_events()
        self.handles_events = True

    def _answer(self, request: Request) -> None:
        outcome = self.session.serve(request)
        if os.getpid() != self.pid:  # a child that the cell forked must not answer too
            os._exit(0)
        if self.standby and self._should_roll_back(self.standby, outcome):
            self.link.send(outcome.encode() | {"gives_way": True})
            self.standby.give_way()
        if request["action"] not in ("inspect", "export"):  # whose results hold no pictures
            self.session.gallery.show_changes(outcome)
        outcome.record |= self.session.box.files.commit()
        if not outcome.left_nothing:
            self.last_kept = request.get("number", self.last_kept)
            if self.standby:
                self.standby.checkpoint = None
        self.link.send(outcome.encode() | {"last_kept": self.last_kept})

    @staticmethod
    def _should_roll_back(standby: Standby, outcome: Outcome) -> bool:
        if not (outcome.must_undo and standby.checkpoint and standby.is_alive()):
            return False
        # cling takes back a piece that does not compile, if not always without a trace. That will
        # do where the alternative is to break connections or close windows over a typing error.
        return not (outcome.left_nothing and standby.checkpoint.is_fragile)


def import_root() -> Any:
    import ROOT

    ROOT.PyConfig.IgnoreCommandLineOptions = True
    ROOT.PyConfig.StartGUIThread = False
    ROOT.gROOT.SetBatch(True)
    ROOT.gEnv.SetValue("Root.Stacktrace", 0)
    return ROOT


def main(box: BlackBox) -> None:
    directory, rollback = sys.argv[1:]
    sys.argv[:] = [""]
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    link = Link()
    progress.listeners.append(lambda text: link.send({"progress": sendable(text)}))
    try:
        root = import_root()
        bridge = Bridge(root)
        bridge.catch_crashes(box.trace_fd)
        session = Session(bridge, box, Path(directory))
    except Exception as error:
        link.send({"error": sendable(f"{sys.executable}: {type(error).__name__}: {error}")})
        return
    Worker(link, session, Standby(root, box) if rollback == "rollback" else None).run()
