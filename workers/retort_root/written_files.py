"""The files that cells write, as src/server/root/preload/file_guard.c notes them."""

import contextlib
import ctypes
import fcntl
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from .outcome import sendable

LIBRARY = "libretort_file_guard.so"
NOTES, REPLAY = "RETORT_FILE_NOTES", "RETORT_REPLAY"
CREATED, WRITTEN, KEPT, REDIRECTED = "cwkr"
MOST_NAMED = 200


def _twin(path: str) -> str:
    directory, name = os.path.split(path)
    return os.path.join(directory, f".{name}.retort-{os.environ[f'{NOTES}_ID']}")


def _is_users(path: str) -> bool:
    """Not a library's cache, or a temporary file that has gone again."""
    return os.path.lexists(path) and "/.cache/" not in path and "/.config/" not in path


class WrittenFiles:
    """The keeper, the worker and the standby share it."""

    def __init__(self) -> None:
        self.fd: int = ctypes.CDLL(None).memfd_create(b"retort", 1)  # MFD_CLOEXEC
        fcntl.fcntl(self.fd, fcntl.F_SETFL, os.O_APPEND)
        self._notes = f"/proc/{os.getpid()}/fd/{self.fd}"
        os.environ[f"{NOTES}_ID"] = str(os.getpid())
        # The server put these in front. The programs that cells start need them only in a replay.
        self._preload = {
            name: os.environ.get(name, "") for name in ("LD_PRELOAD", "LD_LIBRARY_PATH")
        }
        self._unload()

    def _unload(self) -> None:
        if self._preload["LD_PRELOAD"].startswith(LIBRARY):
            for name, value in self._preload.items():
                os.environ[name] = value.partition(":")[2]
                if not os.environ[name]:
                    del os.environ[name]

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        os.environ[NOTES] = self._notes
        try:
            yield
        finally:
            os.environ.pop(NOTES, None)

    def _take(self) -> list[tuple[str, str]]:
        if not (size := os.fstat(self.fd).st_size):
            return []
        notes = os.fsdecode(os.pread(self.fd, size, 0)).split("\0")[:-1]
        os.ftruncate(self.fd, 0)
        return [(note[0], note[1:]) for note in notes]

    def commit(self) -> dict[str, list[str]]:
        """At the end of a cell. Returns the files that it created, and those that it changed."""
        first: dict[str, str] = {}
        for kind, path in self._take():
            first.setdefault(path, kind)
            if kind == KEPT:
                Path(_twin(path)).unlink(missing_ok=True)
        found: dict[str, list[str]] = {}
        for path in itertools.islice(filter(_is_users, first), MOST_NAMED):
            found.setdefault("created" if first[path] == CREATED else "changed", []).append(
                sendable(path)
            )
        return found

    def take_back(self) -> list[str]:
        """After a cell that is undone. Returns the files that stay as it left them."""
        notes = self._take()
        settled = set()
        for kind, path in notes:
            with contextlib.suppress(OSError):
                if kind == REDIRECTED:
                    settled.add(path)
                    os.unlink(_twin(path))
                elif kind == KEPT:
                    os.replace(_twin(path), path)
                    settled.add(path)
                    os.unlink(_twin(path))  # which is still there if both were one file
        return [p for p in dict.fromkeys(p for _, p in notes) if p not in settled and _is_users(p)]

    @contextlib.contextmanager
    def spared(self) -> Iterator[None]:
        """Meanwhile, what would change a file that exists changes a hidden twin of it."""
        if not self._preload["LD_PRELOAD"].startswith(LIBRARY) or not _is_loaded():
            raise OSError(f"{LIBRARY} is not loaded, so a replay could overwrite files")
        os.environ.update(self._preload | {REPLAY: "1"})
        try:
            yield
        finally:
            os.environ.pop(REPLAY, None)
            self._unload()

    def hide(self, paths: Iterable[str]) -> None:
        """From a replay, for they were not there the first time."""
        for path in filter(os.path.isfile, paths):
            note = os.fsencode(f"{REDIRECTED}{path}\0")
            known = os.pread(self.fd, os.fstat(self.fd).st_size, 0)
            if note[1:] not in known:
                os.write(self.fd, note)

    def end_replay(self) -> tuple[list[str], dict[str, str]]:
        """Returns the files that were spared, and the new name of each twin that is still open."""
        spared = [path for kind, path in self._take() if kind == REDIRECTED]
        being_written = set(_being_written())
        renamed = {}
        for path in spared:
            if _twin(path) in being_written:
                stem, suffix = os.path.splitext(path)
                names = (f"{stem}.replay{n or ''}{suffix}" for n in itertools.count())
                renamed[path] = next(name for name in names if not os.path.lexists(name))
                os.rename(_twin(path), renamed[path])
            Path(_twin(path)).unlink(missing_ok=True)
        return list(filter(_is_users, spared)), renamed


def _is_loaded() -> bool:
    return hasattr(ctypes.CDLL(None), "retort_file_guard")


def _being_written() -> Iterator[str]:
    for fd in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY:
                yield os.readlink(f"/proc/self/fd/{fd}")
