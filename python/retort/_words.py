"""Python's values as the words of a command line. None gives no word, and so the default."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import SupportsFloat, SupportsIndex, TypeAlias

Integer: TypeAlias = SupportsIndex
Real: TypeAlias = SupportsFloat
Path: TypeAlias = str | os.PathLike[str]
# Besides a text: charges by name, or a list of numbers or of tuples such as (atom, atom, distance).
Text: TypeAlias = Path | float | Mapping[str, int] | Sequence[str | float | tuple[object, ...]]
Texts: TypeAlias = Text | Sequence[Text]
AtomNumbers: TypeAlias = str | Iterable[SupportsIndex]


def _literal(value: object) -> str:
    """As repr(), which would name the types of NumPy's numbers."""
    if isinstance(value, str):
        return repr(str(value))
    if not isinstance(value, Iterable):
        return str(value)
    members = ", ".join(map(_literal, value))
    return f"({members})" if isinstance(value, tuple) else f"[{members}]"


def _spelling(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return ",".join(f"{name}:{charge}" for name, charge in value.items())
    return _literal(list(value) if isinstance(value, Iterable) else value)


def switch(flag: str, value: bool | None) -> list[str]:
    if value is None:
        return []
    return [flag if value is True else f"{flag}={value}"]


def text(flag: str, value: object) -> list[str]:
    return [] if value is None else [f"{flag}={_spelling(value)}"]


def texts(flag: str, value: object) -> list[str]:
    """For a flag that may be repeated. A list of tuples is one value, such as a scan's stage."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return text(flag, value)
    values = list(value)
    if values and isinstance(values[0], tuple):
        return text(flag, values)
    return [word for one in values for word in text(flag, one)]


def atom_numbers(flag: str, value: AtomNumbers | None) -> list[str]:
    if value is None or isinstance(value, str):
        return text(flag, value)
    numbers = ",".join(map(str, value))
    return [] if not numbers and flag == "--freeze-atoms" else text(flag, numbers)
