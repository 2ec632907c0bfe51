"""What the keeper, the worker and the standby share, and what is left to read after a crash."""

import ctypes
import mmap
import os
import re
import signal
import struct
from pathlib import Path

from .outcome import OWN_DIRECTORY
from .written_files import WrittenFiles

CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
MOST_FRAMES = 4

_STANDBY = struct.Struct("q")
_PLACE = struct.Struct("200p")
_PYTHON_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')
_NATIVE_FRAME = re.compile(r"^(\S*)\((_Z\w+)\+", re.MULTILINE)
_INTERPRETERS = re.compile("libCling|cppyy", re.IGNORECASE)


def _demangle(symbol: str) -> str:
    demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangle.restype = ctypes.c_char_p
    name: bytes | None = demangle(symbol.encode(), None, None, None)
    return name.decode()[:200] if name else symbol


def _native_frames(trace: str) -> list[str]:
    """The compiled functions that the cell had called. Interpreted ones have no symbols."""
    frames = []
    for library, symbol in _NATIVE_FRAME.findall(trace):
        if _INTERPRETERS.search(Path(library).name):
            break
        frames.append(symbol)
    return [_demangle(symbol) for symbol in frames[:MOST_FRAMES]]


def _python_frames(trace: str) -> list[str]:
    frames = [
        f"{file}, line {line}, in {function}"
        for file, line, function in _PYTHON_FRAME.findall(trace)
        if not file.startswith(OWN_DIRECTORY) and not file.endswith("root_worker.py")
    ]
    in_cells = [frame for frame in frames if frame.startswith("<cell_")]
    return list(dict.fromkeys(frames[:1] + in_cells))[:MOST_FRAMES]


class BlackBox:
    def __init__(self) -> None:
        self.keeper = os.getpid()
        # The handlers of fatal signals write their stack traces here.
        self.trace_fd: int = ctypes.CDLL(None).memfd_create(b"retort", 1)  # MFD_CLOEXEC
        self.files = WrittenFiles()
        self._memory = mmap.mmap(-1, _STANDBY.size + _PLACE.size)

    @property
    def standby(self) -> int:
        """The one process that may take the worker's place, or 0."""
        return int(_STANDBY.unpack_from(self._memory)[0])

    @standby.setter
    def standby(self, pid: int) -> None:
        _STANDBY.pack_into(self._memory, 0, pid)

    def note_place(self, place: str) -> None:
        """What the worker is about to do, where no stack trace would show it."""
        _PLACE.pack_into(self._memory, _STANDBY.size, place.encode(errors="replace"))

    def take_place_of_death(self, fatal_signal: int) -> str:
        """Innermost first, one frame to a line."""
        size = os.lseek(self.trace_fd, 0, os.SEEK_CUR)
        traces = os.pread(self.trace_fd, size, 0).decode(errors="replace")
        # Earlier ones are those of the cells' own children.
        trace = traces.rpartition("Fatal Python error")[2] if fatal_signal in CRASHES else ""
        place = _PLACE.unpack_from(self._memory, _STANDBY.size)[0].decode(errors="replace")
        os.lseek(self.trace_fd, 0, os.SEEK_SET)
        self.note_place("")
        return "\n".join(filter(None, [*_native_frames(trace), *_python_frames(trace), place]))
