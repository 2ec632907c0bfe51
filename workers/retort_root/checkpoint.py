"""The session's state at the end of a cell, beyond its memory: what to do before the fork, and what
to mend or confess if the fork has to take over."""

import os
import sys
import threading
import weakref
from typing import Any

from . import dask_clients, processes, thread_pools
from .descriptors import Descriptors
from .open_files import writable_files
from .outcome import MOST_MESSAGES
from .written_files import WrittenFiles

# gROOT's pointers to the graphics system go back to those of batch mode. The X connection cannot
# be used again: its sequence numbers moved on with the dead worker.
LEAVE_DISPLAY = """{
    gROOT->SetBatch(true);
    gVirtualX = gGXBatch;
    gGuiFactory = gBatchGuiFactory;
    gSystem->RemoveFileHandler(gXDisplay);
    gXDisplay = nullptr;
    for (TObject *canvas : *gROOT->GetListOfCanvases())
        static_cast<TCanvas *>(canvas)->SetBatch(true);
}"""

_http_servers: "weakref.WeakSet[Any]" = weakref.WeakSet()


def track_http_servers(klass: Any, name: str) -> None:
    """A pythonizer. Deleting a THttpServer waits for its threads, so after a rollback Python must
    not do that."""
    if name == "THttpServer":
        construct = klass.__init__

        def construct_and_track(self: Any, *arguments: object) -> None:
            construct(self, *arguments)
            _http_servers.add(self)

        klass.__init__ = construct_and_track


class Checkpoint:
    def __init__(self, root: Any, own_descriptors: set[int], keeper: int) -> None:
        """Implicit multithreading must be paused."""
        self.root = root
        self.keeper = keeper
        self.descriptors = Descriptors(own_descriptors)
        self.python_threads = [t.name for t in threading.enumerate()[1:]]
        self.is_threaded = len(os.listdir("/proc/self/task")) > 1
        self.has_http_server = self.is_threaded and any(
            name.startswith("civetweb") for name in processes.thread_names()
        )
        self.tbb_is_stuck = self.is_threaded and not thread_pools.end_tbb_threads()
        self.processes = processes.children(os.getpid()) | processes.children(keeper)
        random = sys.modules.get("random")  # it reseeds itself in a child
        self.random_state = random.getstate() if random else None

    @property
    def is_fragile(self) -> bool:
        """Would going back to it break something?"""
        return bool(self.python_threads or self.descriptors.connections)

    def _stale_root_files(self) -> list[Any]:
        files = writable_files(self.root)
        return [file for file in files if not self.descriptors.is_unchanged(file.GetFd())]

    def close_files_written_since(self) -> None:
        """In a worker that is about to give way, so that it leaves them complete."""
        for file in self._stale_root_files():
            file.Close()

    def restore(self, files: WrittenFiles) -> list[str]:
        """In the standby that takes over. Returns what could not be restored, a sentence each."""
        for pid in processes.children(self.keeper) - self.processes - {os.getpid()}:
            processes.kill_tree(pid)
        if self.random_state:
            sys.modules["random"].setstate(self.random_state)
        return self._restore_files(files) + self._restore_pools() + self._confess_connections()

    def _restore_files(self, files: WrittenFiles) -> list[str]:
        written = files.take_back()[:MOST_MESSAGES]
        stale = self._stale_root_files()
        for file in stale:
            file.SetWritable(False)
        remote = [f.GetName() for f in stale if f.GetFd() not in self.descriptors.files]
        frozen = self.descriptors.restore() + remote
        return [
            f"{path} was written to since then. It keeps that, and the session's handle on it is "
            "now read-only: open it again (a ROOT file with UPDATE) to write more."
            for path in frozen
        ] + [
            f"{path} stays as the undone cell left it, and may be incomplete."
            for path in written
            if path not in frozen
        ]

    def _restore_pools(self) -> list[str]:
        notes = []
        if self.tbb_is_stuck:
            notes.append("A thread pool was in use, so ROOT may now run on one thread.")
        if self.is_threaded and thread_pools.limit_openmp():
            notes.append("Libraries that use OpenMP now run on one thread.")
        return notes

    def _confess_connections(self) -> list[str]:
        notes = []
        if self.descriptors.connections and self.root.gXDisplay:
            self.root.gInterpreter.ProcessLine(LEAVE_DISPLAY)
            notes.append(
                "Windows are closed, and canvases go on in batch mode: only a new or reset "
                "session can open windows again."
            )
        if self.has_http_server:
            for server in _http_servers:
                self.root.SetOwnership(server, False)
            notes.append(
                "The THttpServer has stopped: create a new one, and do not delete the old."
            )
        if dask_clients.disconnect():
            notes.append(dask_clients.RECREATE)
        elif self.python_threads:
            notes.append(f"These threads are gone: {', '.join(self.python_threads[:10])}.")
        if self.descriptors.connections and not notes:
            notes.append("Open pipes and sockets were closed.")
        return notes
