"""What became of a cell."""

import math
import os
from dataclasses import dataclass, field

# The server cuts texts much shorter; these only keep a reply to a sane size.
LONGEST_TEXT = 10_000
MOST_MESSAGES = 50
OWN_DIRECTORY = os.path.dirname(__file__)  # whose stack frames nobody wants to see


def sendable(text: str) -> str:
    """Cuts the middle out of a long text, and escapes what is not Unicode."""
    if len(text) > LONGEST_TEXT:
        text = f"{text[: LONGEST_TEXT // 2]}\n[... cut ...]\n{text[-LONGEST_TEXT // 2 :]}"
    return text.encode(errors="backslashreplace").decode()


def plain(thing: object) -> object:
    """A tool's data as strict JSON can hold it."""
    if isinstance(thing, dict):
        return {sendable(key): plain(value) for key, value in thing.items()}
    if isinstance(thing, list):
        return [plain(value) for value in thing]
    if isinstance(thing, float) and thing.is_integer() and abs(thing) < 2**53:
        return int(thing)
    if isinstance(thing, float) and not math.isfinite(thing):
        return str(thing)
    if isinstance(thing, int) and abs(thing) >= 2**63:
        return str(thing)
    return sendable(thing) if isinstance(thing, str) else thing


@dataclass
class Message:
    """A warning or error that ROOT reported."""

    level: str
    location: str
    text: str

    @property
    def is_error(self) -> bool:
        return self.level != "Warning"


class RefusedError(Exception):
    """A tool's arguments do not fit the file or the session."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(f"{problem}; recover: {remedy}")


@dataclass
class Outcome:
    value: str | None = None
    error: str | None = None
    error_type: str | None = None
    messages: list[Message] = field(default_factory=list)
    canvases: list[dict[str, object]] = field(default_factory=list)
    data: dict[str, object] = field(default_factory=dict)  # a tool's own part of the result
    not_restored: list[str] = field(default_factory=list)
    record: dict[str, object] = field(default_factory=dict)  # further fields for the journal
    interrupted: bool = False
    must_undo: bool = False  # the session should go back to before this cell
    left_nothing: bool = False  # none of the cell ran

    def fail(self, error_type: str, error: str) -> None:
        self.error_type = error_type
        self.error = sendable(error)

    def warn(self, text: str) -> None:
        self.messages.append(Message("Warning", "Retort", sendable(text)))

    def encode(self) -> dict[str, object]:
        fields = vars(self) | {"messages": [vars(m) for m in self.messages[:MOST_MESSAGES]]}
        fields["not_restored"] = plain(self.not_restored[:MOST_MESSAGES])
        if self.data:
            fields["data"] = plain(self.data)
        return {name: value for name, value in fields.items() if value or value == ""}
