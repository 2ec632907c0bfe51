"""The library's calculator, in its own units, with a thread that lives as long as it does."""

import ctypes
import functools
import os
import queue
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._call import Channel, Progress, Result, Work

Array = NDArray[np.float64]


def _serve(requests: "queue.SimpleQueue[Work | None]") -> None:
    while work := requests.get():
        work()
        del work  # or it would keep the engine alive


def _stop(pid: int, requests: "queue.SimpleQueue[Work | None]", *last_work: Work) -> None:
    if os.getpid() == pid:
        for work in (*last_work, None):
            requests.put(work)


class Engine:
    """Workers end with the thread that starts them, so that is not left to the caller's."""

    def __init__(self, words: Sequence[str], progress: Progress | None) -> None:
        library, arguments = _library.load(), _library.words_for_c(words)
        self._library = library
        self._channel = channel = Channel(progress)
        self._handle = handle = ctypes.c_void_p()
        self._error = _library.Error()
        self._pid = os.getpid()
        self._requests = queue.SimpleQueue[Work | None]()
        self._thread = threading.Thread(target=_serve, args=[self._requests], daemon=True)

        def create() -> None:
            handle.value = library.retort_calculator_new(arguments, channel.caller, self._error)

        def destroy(_channel: Channel = channel) -> None:  # which must last until then
            library.retort_calculator_free(handle)

        self._thread.start()
        self._stop = weakref.finalize(self, _stop, self._pid, self._requests, destroy)
        self._stop.atexit = False  # type: ignore[misc]
        self._on_own_thread(create)
        if not handle:
            self.close()
            raise self._error.exception()
        system = library.retort_calculator_system(handle).contents
        n_atoms: int = system.n_atoms
        self.numbers = np.array(system.numbers[:n_atoms])
        self.input_positions = np.reshape(system.positions[: 3 * n_atoms], (n_atoms, 3))
        self.in_qm_region = np.array(system.in_qm_region[:n_atoms])
        self.movable = np.array(system.movable[:n_atoms])
        self._has_workers: bool = system.has_workers
        # What evaluate() reads and writes. Its arguments are made once, for that takes time.
        self.positions, self.gradient = np.zeros((2, n_atoms, 3))
        self._energy = ctypes.c_double()
        self._evaluate: Callable[[], int] = functools.partial(
            library.retort_calculator_evaluate,
            handle,
            self.positions.ctypes.data_as(ctypes.c_void_p),
            ctypes.pointer(self._energy),
            self.gradient.ctypes.data_as(ctypes.c_void_p),
            ctypes.pointer(self._error),
        )

    @property
    def is_alive(self) -> bool:
        """A forked process has neither the thread nor the workers."""
        return self._stop.alive and os.getpid() == self._pid

    def close(self) -> None:
        self._stop()
        self._thread.join()

    def _on_own_thread(self, call: Callable[[], Result]) -> Result:
        try:
            return self._channel.follow(self._requests.put, call)
        except BaseException:
            self._stop()  # an interrupt ends the workers
            raise

    def evaluate(self) -> float:
        """Returns the energy at `positions`, and fills in `gradient`."""
        # xTB and the force field are not interrupted within a gradient, so they need no thread.
        failed = self._on_own_thread(self._evaluate) if self._has_workers else self._evaluate()
        if failed and self._has_workers:
            self._stop()  # the next call starts them afresh, in case one has died
        self._channel.flush()
        if failed:
            raise self._error.exception()
        return self._energy.value

    def summary(self) -> Any:
        summary = _library.take_json(self._library.retort_calculator_summary(self._handle))
        self._channel.flush()
        return summary
