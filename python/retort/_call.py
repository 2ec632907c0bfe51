"""Calls into the library that may take long, with their progress, warnings and Ctrl-C.

Python handles a signal only between its own instructions. So such a call runs on another thread,
while the caller's waits in Python, passes on what is printed, and interrupts the call if it must.
"""

import ctypes
import queue
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from . import _library
from .errors import RetortWarning

Progress: TypeAlias = Callable[[str], object]
Result = TypeVar("Result")
Work: TypeAlias = Callable[[], None]


class Channel:
    """The library's way back to Python, for one call at a time."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._interrupt = ctypes.c_int(0)
        self._messages = messages = queue.SimpleQueue[tuple[int, bytes] | None]()
        self.caller = _library.Caller(
            _library.Print(lambda channel, text, _: messages.put((channel, text))),
            ctypes.pointer(self._interrupt),
        )

    def _pass_on(self, channel: int, data: bytes) -> None:
        text = data.decode(errors="replace")
        if channel == _library.WARNING:
            warnings.warn(text, RetortWarning, stacklevel=5)
        elif self._progress:
            for line in text.split("\n"):
                self._progress(line)

    def flush(self) -> None:
        """Passes on what a call on this very thread has printed."""
        while not self._messages.empty():
            if message := self._messages.get():
                self._pass_on(*message)

    def follow(self, start: Callable[[Work], object], call: Callable[[], Result]) -> Result:
        """`start` hands work to another thread.

        Any exception here, be it KeyboardInterrupt or one of `progress`, stops the call in good
        order before it goes on up. A second Ctrl-C leaves the call to stop by itself.
        """
        results: list[Result] = []
        done = threading.Event()

        def work() -> None:
            try:
                results.append(call())
            finally:
                done.set()
                self._messages.put(None)

        try:
            start(work)
            while message := self._messages.get():
                self._pass_on(*message)
        except BaseException:
            self._interrupt.value = 1
            done.wait()
            raise
        return results[0]


def run(words: Sequence[str], progress: Progress | None) -> Any:
    """Runs a subcommand, and returns its summary."""
    library, arguments = _library.load(), _library.words_for_c(words)
    channel, error = Channel(progress), _library.Error()

    def call() -> Any:
        text = ctypes.c_void_p()
        library.retort_run(arguments, channel.caller, ctypes.byref(text), error)
        return _library.take_json(text.value)

    summary = channel.follow(lambda work: threading.Thread(target=work, daemon=True).start(), call)
    if error.status:
        raise error.exception(summary)
    return summary
