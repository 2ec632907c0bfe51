"""Python's side of entry_points.h."""

import ctypes
import mmap
import struct
from enum import IntEnum
from functools import cached_property
from typing import Any

from .cling import Cling
from .processes import loaded_libraries

# Taking the address is left to overload resolution, so that an overloaded name is no error.
NOTE = """namespace {scope} {{
template <class E> auto entry(int) -> decltype(E::of(::{function})) {{
    return E::of(::{function});
}}
template <class E> E entry(...) {{ return {{}}; }}
bool added = RetortEntries::add("{name}", entry<RetortEntries::Entry>(0));
}}
"""
SYMBOL_TABLE = 2  # the type of an ELF section
EXPRESSION_CACHE = (b"GetJittedExprs", b"jittedExpressions\0")


class Redirect(IntEnum):
    DONE = 0
    REFUSING = 1  # the old function now throws
    UNTOUCHED = 2


def _static_variable(library: str, function: bytes, variable: bytes) -> int:
    """The address of a function's static variable, which only the full symbol table gives; or 0."""
    with open(library, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as elf:
        table, size, count = struct.unpack_from("Q10xHH", elf, 0x28)
        sections = [struct.unpack_from("4xI16xQQI", elf, table + i * size) for i in range(count)]
        for kind, start, length, link in sections:
            if kind != SYMBOL_TABLE:
                continue
            for offset, value in struct.iter_unpack("I4xQ8x", elf[start : start + length]):
                at = sections[link][1] + offset
                name = elf[at : elf.find(b"\0", at) + 1]
                if name.startswith(b"_ZZ") and function in name and name.endswith(variable):
                    # A handle points to the library's link map, which begins with its base.
                    return int(
                        ctypes.c_size_t.from_address(ctypes.CDLL(library)._handle).value + value
                    )
    return 0


class EntryPoints:
    def __init__(self, cling: Cling) -> None:
        self.cling = cling

    @cached_property
    def _native(self) -> Any:
        return self.cling.bridge.declare("entry_points.h").RetortEntries

    @cached_property
    def _expression_cache(self) -> int:
        libraries = loaded_libraries("libROOTDataFrame")
        return _static_variable(libraries.pop(), *EXPRESSION_CACHE) if libraries else 0

    def note(self, functions: dict[str, str], after: str = "") -> bool:
        """Takes a function's present address under each name, after declaring some source."""
        notes = [
            NOTE.format(scope=self.cling.new_scope(), name=name, function=function)
            for name, function in functions.items()
        ]
        return not notes or (bool(self._native) and self.cling.attempt(after + "".join(notes)))

    def redirect(self, name: str) -> Redirect:
        return Redirect(self._native.redirect(name, True))

    def disable(self, name: str) -> Redirect:
        return Redirect(self._native.redirect(name, False))

    def evict(self, function: str) -> bool:
        """Makes RDataFrame compile that function's expression anew when it next meets it."""
        if self._expression_cache:
            self._native.evict(self._expression_cache, function)
        return bool(self._expression_cache)
