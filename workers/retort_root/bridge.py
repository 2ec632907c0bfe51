"""Python's side of bridge.h: the interpreter and ROOT's error handler."""

import ctypes
import faulthandler
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from .outcome import Message, sendable

THREW = -1
UNFINISHED = 99  # TInterpreter::kProcessing
LEVELS = ((6000, "Fatal"), (5000, "SysError"), (4000, "Break"), (3000, "Error"), (0, "Warning"))


def _decode(digits: object) -> str:
    return bytes.fromhex(str(digits)).decode(errors="replace")


def _header(name: str) -> str:
    return Path(__file__).with_name(name).read_text()


class Mode(IntEnum):
    PROCESS = 0  # as at ROOT's prompt
    EVALUATE = 1  # one expression, for its value
    DECLARE = 2  # as in a source file, where nothing can be redefined


@dataclass
class Result:
    compiled: bool
    exception: str | None  # its C++ type
    text: str  # the value of an expression, or what the exception says


class Request(IntEnum):
    """As in hooks.h."""

    LINE = 0
    SOURCE = 1
    FILE = 2


class Verdict(IntEnum):
    PASS_ON = 0
    DONE = 1
    FAILED = 2
    SUBSTITUTED = 3  # another line runs in its place


class Bridge:
    def __init__(self, root: Any) -> None:
        self.root = root
        self.cling_failed = False  # it has reported an error, as far as messages have been taken
        self._declared: set[str] = set()
        if not root.gInterpreter.Declare(_header("bridge.h") + _header("hooks.h")):
            raise RuntimeError("cling cannot compile bridge.h; it needs a C++ compiler's headers")
        self._native = root.Retort
        self._native.listen()
        self._has_messages = self._native.has_messages
        self._has_generated = self._native.has_generated
        self.has_canvases = self._native.has_canvases
        self.handle_events = self._native.handle_events

    def catch_crashes(self, trace_fd: int) -> None:
        self._native.catch_crashes(trace_fd)
        faulthandler.enable(trace_fd, all_threads=False)  # it goes on to the handler just installed
        self._native.enlarge_signal_stack()

    def hook(self, decide: Callable[[Request, str], tuple[Verdict, str]]) -> None:
        """`decide` hears of the code that cells give to the interpreter, and must not raise."""

        def call(request: int, code: bytes) -> int:
            verdict, line = decide(Request(request), code.decode(errors="replace"))
            if verdict is Verdict.SUBSTITUTED:
                self._native.set_substitute(line)
            return verdict

        self._callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_char_p)(call)
        self._native.hook(ctypes.cast(self._callback, ctypes.c_void_p).value)

    def declare(self, header: str) -> Any:
        """Compiles one of the worker's headers, once. Returns the scope that holds it."""
        if header not in self._declared and not self.run(_header(header), Mode.DECLARE).compiled:
            raise RuntimeError(f"cling cannot compile {header}")
        self._declared.add(header)
        return self.root

    def attempt(self, code: str, mode: Mode) -> bool:
        """Drops all messages, earlier ones too."""
        return bool(self._native.attempt(code, int(mode)))

    def address_of(self, variable: str) -> int:
        return int(self.root.gInterpreter.Calc(f"(Longptr_t)&::{variable}"))

    def flush_output(self) -> None:
        ctypes.CDLL(None).fflush(None)

    def take_generated(self) -> list[str]:
        return _decode(self._native.take_generated()).split("\x1e") if self._has_generated() else []

    def take_cling_failure(self) -> bool:
        failed, self.cling_failed = self.cling_failed, False
        return failed

    def run(self, code: str, mode: Mode) -> Result:
        status = self._native.run(code, int(mode))
        if status == UNFINISHED:
            self._native.run(".@", int(Mode.PROCESS))
        threw = status == THREW
        exception = _decode(self._native.exception()) if threw else None
        text = _decode(self._native.text()) if threw or mode is Mode.EVALUATE else ""
        return Result(status in (0, THREW), exception, text)

    def take_messages(self) -> list[Message]:
        if not self._has_messages():
            return []
        messages = []
        digits = str(self._native.take_messages())
        self.cling_failed |= digits.endswith("!")
        for record in _decode(digits.rstrip("!")).split("\x1e"):
            level, *fields = record.split("\x1f", 2)
            if level.isdigit() and len(fields) == 2:
                name = next(name for least, name in LEVELS if int(level) >= least)
                messages.append(Message(name, sendable(fields[0]), sendable(fields[1].strip())))
        return messages
