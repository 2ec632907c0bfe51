"""Hands code to cling, and turns what it reports into a cell's error."""

import itertools
import os
import re
import signal
from collections.abc import Callable, Iterable

from .bridge import Bridge, Mode
from .cpp_opening import AT_FILE_SCOPE, IN_A_FUNCTION
from .cpp_split import Kind, Piece
from .outcome import Message, sendable

UNKNOWN_NAME = re.compile(
    r"input_line_\d+:\d+:\d+(?=: error: use of undeclared identifier '(\w+)')"
)
TRIAL_SECONDS = 120  # in case a thread held one of cling's locks at the fork


class CellFailedError(Exception):
    """Carries an error type and its text."""


class Cling:
    def __init__(self, bridge: Bridge, note_place: Callable[[str], None]) -> None:
        self.bridge = bridge
        self.note_place = note_place
        self.numbers = itertools.count(1)
        self.messages: list[Message] = []  # of the present cell
        self.has_run = False  # any piece of it
        self.refused_first = False  # its first piece did not compile, and cling took that back

    def begin_cell(self) -> None:
        self.messages = []
        self.has_run = self.refused_first = False

    def warn(self, text: str) -> None:
        self.messages.append(Message("Warning", "Retort", sendable(text)))

    def new_scope(self) -> str:
        return f"Retort{next(self.numbers)}"

    def submit(self, piece: Piece, opening: str, mode: Mode) -> str:
        """Returns the value of an expression."""
        source = opening + piece.located()
        if piece.kind is Kind.COMMAND:
            source = piece.text.strip()
        elif piece.kind not in (Kind.EXPRESSION, Kind.FUNCTION) and not piece.text.endswith(";"):
            source += "\n;"
        return self.run(source, mode, piece)

    def run(self, source: str, mode: Mode, piece: Piece) -> str:
        """`piece` is what to blame."""
        last_line = piece.line + piece.text.count("\n")
        lines = f"lines {piece.line}-{last_line}" if last_line > piece.line else f"line {last_line}"
        self.note_place(f"{piece.origin}, {lines}")
        self.messages += self.bridge.take_messages()
        result = self.bridge.run(source, mode)
        messages = self.bridge.take_messages()
        if not result.compiled or (result.exception or "").startswith("cling::"):
            self.messages += [m for m in messages if m.location != "cling"]
            is_diagnosed = any(m.location == "cling" and m.is_error for m in messages)
            is_plain = piece.kind is not Kind.COMMAND and not result.exception
            self.refused_first = is_diagnosed and is_plain and not self.has_run
            raise CellFailedError("ClingError", _explain(piece, messages))
        self.has_run = True
        self.messages += messages
        if result.exception:
            raise CellFailedError(result.exception, result.text or result.exception)
        return result.text

    def attempt(self, source: str, mode: Mode = Mode.DECLARE) -> bool:
        """Says nothing if it fails."""
        self.messages += self.bridge.take_messages()
        return self.bridge.attempt(source, mode)

    def forget(self, names: Iterable[str]) -> None:
        """Frees global names, and unloads nothing of theirs: ROOT's caches, and all that was
        compiled later, point into it. A declaration among statements hides any earlier one of its
        name for good. It cannot itself be taken back, for cling reads freed memory when it unloads
        machine code. So it is hidden in turn by one at file scope, which has none."""
        if aliases := "".join(f"using {name} = int;" for name in names):
            self.has_run = True
            openings = IN_A_FUNCTION, AT_FILE_SCOPE
            if all(self.attempt(opening + aliases, Mode.PROCESS) for opening in openings):
                self.attempt(".undo 1", Mode.PROCESS)

    def would_compile(self, names: list[str], source: str) -> bool:
        """Once the names are forgotten. It is tried in a copy of the process, for an error can
        leave templates half instantiated."""
        pid = os.fork()
        if pid == 0:
            status = 1
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(TRIAL_SECONDS)
                self.forget(names)
                status = int(not self.attempt(source))
            finally:
                os._exit(status)
        return os.waitpid(pid, 0)[1] == 0


def _explain(piece: Piece, messages: list[Message]) -> str:
    def place(match: re.Match[str]) -> str:
        """ROOT looks for an unknown name at run time, and by then has lost its place."""
        use = piece.find(match[1])
        n_lines = piece.text.count("\n", 0, use.start() if use else 0)
        return f"{piece.origin}:{piece.line + n_lines}"

    told = [m.text for m in messages if m.location == "cling"] or [m.text for m in messages]
    if told:
        return UNKNOWN_NAME.sub(place, "\n".join(told))
    where = f"{piece.origin}:{piece.line}: error:"
    if piece.kind is Kind.COMMAND:
        return f"{where} '{piece.text.strip()}' failed; check the path"
    return f"{where} cling could not link this; see stderr"
