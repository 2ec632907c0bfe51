"""Rollback. After each cell the worker forks a paused copy of itself, which takes its place if it
dies. Going back on purpose is therefore just a matter of dying."""

import contextlib
import os
import signal
from typing import Any, NoReturn

from .black_box import BlackBox
from .checkpoint import Checkpoint, track_http_servers
from .descriptors import open_descriptors
from .keeper import signal_at_parents_death
from .open_files import Settler
from .thread_pools import implicit_mt_paused

WAKE = signal.SIGUSR1


class Standby:
    def __init__(self, root: Any, box: BlackBox) -> None:
        self.root = root
        self.box = box
        self.own_descriptors = open_descriptors()
        self.checkpoint: Checkpoint | None = None  # None unless it holds the last finished cell
        self.settler = Settler(root)
        self.dismissed: list[int] = []
        root.pythonization("THttpServer")(track_http_servers)

    def renew(self) -> list[str] | None:
        """Returns None at once. In the standby it returns if and when that has become the worker,
        with what could not be restored."""
        self.reap(os.WNOHANG)
        self.settler.settle()
        with implicit_mt_paused(self.root):
            checkpoint = Checkpoint(self.root, self.own_descriptors, self.box.keeper)
            worker = os.getpid()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [WAKE])
            try:
                pid = os.fork()
                if pid == 0:
                    self._stand_by(checkpoint, worker)
            except OSError:  # no memory for it: an older one is better than none
                return None
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if pid == 0:
            return checkpoint.restore(self.box.files)
        self.replace(pid)
        self.checkpoint = checkpoint
        return None

    def _stand_by(self, checkpoint: Checkpoint, worker: int) -> None:
        signal_at_parents_death(WAKE)
        with contextlib.suppress(OSError):
            checkpoint.descriptors.stop_sharing()
        while os.getppid() == worker:
            signal.sigwait([WAKE])
        signal_at_parents_death(signal.SIGKILL)
        signal.sigtimedwait([WAKE], 0)
        if self.box.standby != os.getpid() or os.getppid() != self.box.keeper:
            os._exit(0)
        self.dismissed.clear()

    def replace(self, pid: int) -> None:
        """With 0, leaves the worker without a standby."""
        old, self.box.standby = self.box.standby, pid
        with contextlib.suppress(ChildProcessError):  # it is this process, or a cell waited for it
            if old and os.waitpid(old, os.WNOHANG) == (0, 0):
                os.kill(old, signal.SIGKILL)
                self.dismissed.append(old)

    def reap(self, options: int = 0) -> None:
        for pid in self.dismissed[:]:
            with contextlib.suppress(ChildProcessError):
                if os.waitpid(pid, options) == (0, 0):
                    continue
            self.dismissed.remove(pid)

    def is_alive(self) -> bool:
        with contextlib.suppress(ChildProcessError):
            return os.waitpid(self.box.standby, os.WNOHANG) == (0, 0)
        return False

    def give_way(self) -> NoReturn:
        try:
            if self.checkpoint:
                self.checkpoint.close_files_written_since()
        finally:
            os._exit(0)
