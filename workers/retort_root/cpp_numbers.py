"""Gives a C++ number its new value without the interpreter, which takes milliseconds to compile an
assignment."""

import ctypes
import re
from typing import Any

from .bridge import Bridge
from .definitions import Definition

_TYPES: dict[str, Any] = {
    "double": ctypes.c_double,
    "Double_t": ctypes.c_double,
    "float": ctypes.c_float,
    "Float_t": ctypes.c_float,
    "int": ctypes.c_int,
    "Int_t": ctypes.c_int,
    "long": ctypes.c_long,
    "Long64_t": ctypes.c_longlong,
}
# Integers that each of those holds exactly, and fractions that are far from overflow.
_DEFINITION = re.compile(
    rf"({'|'.join(_TYPES)})\s+(\w+)\s*=\s*"
    r"(?:(?P<integer>-?(?:0|[1-9][0-9]{0,6}))|(?P<fraction>-?[0-9]{1,20}\.[0-9]{0,20}))\s*;"
)


def store(bridge: Bridge, variable: Definition, definition: str) -> bool:
    """`definition` repeats the variable's type. False unless it is as plain as `double a = 1;`."""
    found = _DEFINITION.fullmatch(definition)
    if not found:
        return False
    kind = _TYPES[found[1]]
    if found["fraction"] and kind not in (ctypes.c_double, ctypes.c_float):
        return False
    variable.address = variable.address or bridge.address_of(found[2])
    if variable.address:
        value = float(found["fraction"]) if found["fraction"] else int(found["integer"])
        kind.from_address(variable.address).value = value
    return bool(variable.address)
