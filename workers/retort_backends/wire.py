"""Messages to and from `mlmm`; src/qm/worker.h has the other end.

A message is two 64-bit counts, that many bytes of JSON, and that many doubles, in the machine's own
byte order. Numbers are in bohr and hartree.
"""

import json
import socket
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

VERSION = 2
COUNTS = struct.Struct("=QQ")

Array = NDArray[np.float64]
Header = dict[str, Any]
NOTHING: Array = np.empty(0)


class Refusal(Exception):
    """A failure that the user can act on. `kind` chooses mlmm's exit code."""

    def __init__(self, message: str, hint: str, kind: str = "input") -> None:
        super().__init__(message)
        self.hint = hint
        self.kind = kind


class Wire:
    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(fileno=descriptor)
        self.socket.set_inheritable(False)
        self.incoming = self.socket.makefile("rb")

    def receive(self) -> tuple[Header, Array] | None:
        """None once the other end has closed."""
        counts = self.incoming.read(COUNTS.size)
        if len(counts) < COUNTS.size:
            return None
        n_bytes, n_numbers = COUNTS.unpack(counts)
        header = json.loads(self.incoming.read(n_bytes))
        return header, np.frombuffer(self.incoming.read(8 * n_numbers))

    def send(self, header: Header, numbers: Array = NOTHING) -> None:
        text = json.dumps(header, ensure_ascii=False, allow_nan=False).encode(errors="replace")
        data = np.asarray(numbers, dtype=np.float64).tobytes()
        self.socket.sendall(COUNTS.pack(len(text), len(data) // 8) + text + data)

    def progress(self, line: str) -> None:
        self.send({"progress": line})

    def warn(self, line: str) -> None:
        self.send({"warning": line})
