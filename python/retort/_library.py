"""include/retort/retort.h, for ctypes."""

import ctypes
import functools
import json
import os
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char, c_char_p, c_double, c_int, c_void_p
from pathlib import Path
from typing import Any

from .errors import IncompleteError, RetortError

# The package lies in PREFIX/share/retort/python. In a build its files are links: follow none.
PREFIX = Path(os.path.abspath(__file__)).parents[4]

ANGSTROM_PER_BOHR = 0.529177210903
INCOMPLETE = 4
WARNING = 1

Print = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_void_p)


class Error(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", c_char * 1024), ("hint", c_char * 512))

    def exception(self, summary: dict[str, Any] | None = None) -> RetortError:
        kind = IncompleteError if self.status == INCOMPLETE else RetortError
        return kind(self.message.decode(), self.hint.decode(), self.status, summary)


class Caller(ctypes.Structure):
    _fields_ = (
        ("print", Print),
        ("interrupt", POINTER(c_int)),
        ("on_interruptible", c_void_p),
        ("context", c_void_p),
    )


class System(ctypes.Structure):
    _fields_ = (
        ("n_atoms", c_int),
        ("numbers", POINTER(c_int)),
        ("positions", POINTER(c_double)),
        ("in_qm_region", POINTER(c_bool)),
        ("movable", POINTER(c_bool)),
        ("has_workers", c_bool),
    )


_WORDS, _CALLER, _ERROR = POINTER(c_char_p), POINTER(Caller), POINTER(Error)
# The type of the result, then those of the arguments.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "retort_free": (None, c_void_p),
    "retort_run": (c_int, _WORDS, _CALLER, POINTER(c_void_p), _ERROR),
    "retort_calculator_new": (c_void_p, _WORDS, _CALLER, _ERROR),
    "retort_calculator_free": (None, c_void_p),
    "retort_calculator_system": (POINTER(System), c_void_p),
    "retort_calculator_evaluate": (c_int, c_void_p, c_void_p, POINTER(c_double), c_void_p, _ERROR),
    "retort_calculator_summary": (c_void_p, c_void_p),
}


@functools.cache
def load() -> ctypes.CDLL:
    path = PREFIX / "lib" / "libretort.so.0"
    if not path.exists():
        raise RetortError(f"there is no {path}", "install Retort with its ML/MM bench")
    # LLVM's idle threads would otherwise spin for 200 ms on the cores that a worker needs.
    os.environ.setdefault("KMP_BLOCKTIME", "2")
    library = ctypes.CDLL(str(path))
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def words_for_c(words: Sequence[str]) -> "ctypes.Array[c_char_p]":
    for word in words:
        if "\0" in word:
            raise ValueError(f"an option cannot hold a null character, as {word!r} does")
    return (c_char_p * (len(words) + 1))(*map(os.fsencode, words), None)


def take_json(address: int | None) -> Any:
    """Reads and frees a text that the library has returned."""
    try:
        return json.loads(ctypes.string_at(address)) if address else None
    finally:
        load().retort_free(address)
