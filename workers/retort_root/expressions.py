"""The functions that ROOT compiles from strings: RDataFrame's expressions, and TFormula's. ROOT
keeps each for as long as it meets the same string, whatever has become of the names in it."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass

from .bridge import Mode
from .cling import Cling
from .cpp_subject import mentions
from .entry_points import EntryPoints, Redirect

_FUNCTION = re.compile(r"namespace R_rdf \{\s*auto (func\d+)\(|\b(TFormula____id\w+)\(")
_LAMBDA = re.compile(r"\blambda__id\w+ *=.*", re.DOTALL)
_BOOKED = "ROOT::Detail::RDF::RLoopManager(1).Jit();"


@dataclass
class Expression:
    function: str  # empty for a TFormula's lambda, which is in a variable
    source: str
    serial: int  # of the last definition that it has seen
    is_noted: bool = False
    is_broken: bool = False


class Expressions:
    def __init__(self, cling: Cling, entry_points: EntryPoints) -> None:
        self.cling = cling
        self.entry_points = entry_points
        self.all: list[Expression] = []
        self._compile_booked: Callable[[], None] | None = None

    def collect(self, serial: int) -> None:
        for source in self.cling.bridge.take_generated():
            if found := _FUNCTION.search(source):
                function = f"R_rdf::{found[1]}" if found[1] else found[2]
                self.all.append(Expression(function, source, serial))
            elif found := _LAMBDA.search(source):
                self.all.append(Expression("", found[0], serial))

    def compile_booked(self) -> None:
        """RDataFrame compiles what has been booked, on all frames, at the next event loop. An
        error there belongs to the cell that did the booking: undoing a later one would not help."""
        if not self._compile_booked and any(e.function.startswith("R_rdf") for e in self.all):
            scope = self.cling.new_scope()
            self.cling.attempt(f"namespace {scope} {{ void compile() {{ {_BOOKED} }} }}")
            self._compile_booked = getattr(self.cling.bridge.root, scope).compile
        if self._compile_booked:
            self._compile_booked()

    def mention(self, names: Container[str]) -> bool:
        return any(name in names for e in self.all for name in mentions(e.source))

    def refresh(self, changed: dict[str, int], serial: int, is_risky: bool) -> None:
        """`changed` has the serial of each name's new definition."""
        for expression in self.all[:]:
            if any(changed.get(n, 0) > expression.serial for n in mentions(expression.source)):
                expression.serial = serial
                self._recompile(expression, is_risky or expression.is_broken)

    def disable_users_of(self, stale: Container[str]) -> None:
        for expression in self.all:
            if expression.function and any(name in stale for name in mentions(expression.source)):
                self._note(expression)
                self.entry_points.disable(expression.function)
                expression.is_broken = True

    def _note(self, expression: Expression) -> None:
        if not expression.is_noted:
            expression.is_noted = self.entry_points.note({expression.function: expression.function})

    def _recompile(self, expression: Expression, is_risky: bool) -> None:
        name, scope = expression.function, self.cling.new_scope()
        if not name:
            source = f"namespace {scope} {{ void run() {{ {expression.source} }} }}"
            if not self.cling.would_compile([], source):
                source = f"{expression.source.partition('=')[0]} = nullptr;"
                self.cling.attempt(source, Mode.PROCESS)
            else:
                self.cling.attempt(expression.source, Mode.PROCESS)
            return
        self._note(expression)
        source = f"namespace {scope} {{\n{expression.source}\n}}\n"
        compiles = not is_risky or self.cling.would_compile([], source)
        if compiles and self.entry_points.note({name: f"{scope}::{name}"}, after=source):
            outcome = self.entry_points.redirect(name)
        else:
            outcome = self.entry_points.disable(name)
        expression.is_broken = outcome is not Redirect.DONE
        if expression.is_broken and name.startswith("R_rdf") and self.entry_points.evict(name):
            self.all.remove(expression)
        if outcome is Redirect.UNTOUCHED:
            self.cling.warn(f"frames and formulas that exist still run the old {expression.source}")
