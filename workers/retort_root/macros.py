"""Loads source files, and the text that Python gives to Declare, any number of times.

The first time is left to ROOT. ROOT would do the second by unloading all that has been compiled
since, which it does not survive; so that is a new generation of the file's definitions instead.
"""

import os
import re
import tempfile
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from . import generations
from .bridge import Mode
from .cling import CellFailedError
from .cpp_conditions import DIRECTIVE
from .cpp_opening import IN_A_FUNCTION
from .cpp_split import Kind, Piece, split
from .cpp_subject import Part, Role, mentions, without_type
from .definitions import Definition
from .include_path import INCLUDE, IncludePath, read_source
from .redefinition import Redefiner

GUARD = re.compile(
    r"\s*#\s*(?:ifndef\s+|if\s*!\s*defined[\s(]*)(\w+)[^#]*#\s*define\s+\1\s*(?:/.*)?"
)
ONCE = re.compile(r"\s*#\s*pragma\s+once")


@dataclass
class Unit:
    """A file or a text, with the local headers that are new or have changed."""

    pieces: list[Piece] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)  # by origin
    guards: list[str] = field(default_factory=list)
    differs_from_disk: bool = False


class Macros:
    def __init__(self, redefiner: Redefiner) -> None:
        self.redefiner = redefiner
        self.cling = redefiner.cling
        self.definitions = redefiner.definitions
        self.include_path = IncludePath(self.cling.bridge.root)
        self.loaded: dict[str, str] = {}  # the text of each origin
        self.compiled: dict[str, list[Definition]] = {}  # by ACLiC, from each file
        self.unnamed: set[str] = set()  # the pieces that define no name, and have been compiled
        self.read_in_cell: dict[str, str] = {}
        self.earlier_versions: dict[str, str] = {}  # what a replay takes in place of the files

    @cached_property
    def _build_directory(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="retort-ACLiC-")

    def find(self, name: str, directories: list[str]) -> str | None:
        name = os.path.expanduser(re.sub(r"\$\((\w+)\)", r"$\1", name))
        for directory in directories:
            path = os.path.abspath(os.path.join(directory, os.path.expandvars(name)))
            if path in self.earlier_versions or os.path.isfile(path):
                return path
        return None

    def local_header(self, piece: Piece) -> str | None:
        """One that lies beside what includes it, or is on the include path and has been edited."""
        named = INCLUDE.match(piece.text) if piece.kind is Kind.DIRECTIVE else None
        if not named:
            return None
        if named[1] and (path := self.find(named[1], [os.path.dirname(piece.origin), "."])):
            return None if self.include_path.is_installed(path) else path
        path = self.include_path.find(named[1] or named[2])
        if path and path not in self.loaded and self.include_path.is_edited(path, self._text_of):
            self._record_as_first_included(path)
        return path if path in self.loaded else None

    def _record_as_first_included(self, path: str) -> None:
        present, self.earlier_versions = self.earlier_versions, self.include_path.first_texts
        try:
            self.loaded[path] = ""  # or headers that include each other would come back here
            unit = Unit()
            self._gather(unit, path, self.earlier_versions[path], False, False)
        finally:
            self.earlier_versions = present
        parts = [part for piece in unit.pieces for part in self.redefiner.parts_of(piece)]
        self._record_first(self._group(parts))
        self._note_loaded(unit, parts)

    def _text_of(self, path: str) -> str:
        text = self.earlier_versions.get(path)
        return read_source(path) if text is None else text

    def read(self, path: str) -> str:
        text = self.read_in_cell[path] = self._text_of(path)
        return text

    def _gather(
        self, unit: Unit, origin: str, text: str, whole: bool, is_conditional: bool
    ) -> bool:
        """Returns whether it, or a header of its, differs from what was loaded."""
        unit.texts[origin] = text
        is_earlier = origin in self.earlier_versions
        unit.differs_from_disk |= is_earlier and not (
            os.path.isfile(origin) and read_source(origin) == text
        )
        has_changed = self.loaded.get(origin) != text
        pieces = split(text, origin)
        guard = GUARD.fullmatch("\n".join(piece.text for piece in pieces[:2]))
        unit.guards += [guard[1]] if guard else []
        depth = -1 if guard else 0
        for piece in pieces:
            directive = DIRECTIVE.match(piece.text)
            depth += bool(directive and directive[1].startswith("if"))
            for part in piece, *piece.parts:
                part.is_conditional = is_conditional or depth > 0
            depth -= bool(directive and directive[1] == "endif")
            if header := self.local_header(piece):
                has_changed |= self._include(unit, piece, header, whole)
            elif not ONCE.match(piece.text):
                unit.pieces.append(piece)
        return has_changed

    def _include(self, unit: Unit, directive: Piece, path: str, whole: bool) -> bool:
        if path in unit.texts:
            return False
        inner = Unit(texts=dict(unit.texts))
        has_changed = self._gather(inner, path, self.read(path), whole, directive.is_conditional)
        if has_changed or whole:
            unit.pieces += inner.pieces
            unit.texts |= inner.texts
            unit.guards += inner.guards
            unit.differs_from_disk |= inner.differs_from_disk
        return has_changed

    def _group(self, parts: list[Part]) -> list[Definition]:
        grouped: dict[str, Definition] = {}
        for part in parts:
            if part.name in grouped:
                grouped[part.name].parts.append(part)
            elif part.name and part.role is not Role.MEMBER:
                grouped[part.name] = Definition(part.name, part.role, [part], is_plain=True)
            elif part.role is Role.OTHER and part.also:  # an unnamed namespace
                grouped[part.also[0]] = Definition(part.also[0], part.role, [part])
            elif old := self.definitions.get(part.name):
                grouped[part.name] = Definition(part.name, old.role, [part], is_plain=True)
        return [d for d in grouped.values() if not d.is_only_promised]

    def _merged(self, new: Definition, unit: Unit) -> Definition:
        """With the overloads, methods and namespace members that came from elsewhere."""
        old = self.definitions.get(new.name)
        kept = [part for part in old.parts if part.piece.origin not in unit.texts] if old else []
        if not (old and kept) or new.parts[0].role not in (
            Role.FUNCTION,
            Role.NAMESPACE,
            Role.MEMBER,
        ):
            return new
        merged = Definition(old.name, old.role, kept).merged_with(new.parts)
        merged.parts = [p for p in merged.parts if p not in new.parts] + new.parts
        return merged

    def load(self, origin: str, text: str, aclic: str = "") -> bool:
        """False if all is new, and ROOT should now do it as it always does."""
        unit = Unit()
        has_changed = self._gather(unit, origin, text, bool(aclic), False)
        if not has_changed and self._is_current(origin, aclic):
            return True
        parts = [part for piece in unit.pieces for part in self.redefiner.parts_of(piece)]
        new = [self._merged(definition, unit) for definition in self._group(parts)]
        names = {name for definition in new for name in definition.names}
        gone = {
            name
            for old in self.definitions
            if all(part.piece.origin in unit.texts for part in old.parts)
            for name in set(old.names) - names
        }
        is_first = not (gone or unit.differs_from_disk or self.loaded.keys() & unit.texts.keys())
        is_first = is_first and all(map(self._only_adds, new))
        if is_first:
            self._record_first(new)
        elif aclic:
            self._compile(unit, parts, new, gone, aclic)
        else:
            self._interpret(unit, parts, new, gone)
        self._note_loaded(unit, parts)
        self.compiled[origin] = new if aclic else []
        return not is_first

    def _note_loaded(self, unit: Unit, parts: list[Part]) -> None:
        self.loaded |= unit.texts
        self.unnamed |= {part.piece.text for part in parts if not part.name}

    def include(self, path: str) -> bool:
        """As `load`, but a header that has not changed is left as it is."""
        text = self.read(path)
        return not self._gather(Unit(), path, text, False, False) or self.load(path, text)

    def _is_current(self, origin: str, aclic: str) -> bool:
        """Of a file that has not changed. ACLiC would leave it alone too."""
        compiled = self.compiled.get(origin)
        is_intact = all(self.definitions.get(d.name) is d for d in compiled or ())
        return bool(aclic and compiled and is_intact) and not aclic.startswith("++")

    def _only_adds(self, new: Definition) -> bool:
        old = self.definitions.get(new.name)
        if new.role is Role.MACRO and (not new.is_certain or (old and old.texts == new.texts)):
            return True
        if old is None:
            return self.definitions.ever.isdisjoint(new.names)
        is_extended = all(part in new.parts for part in old.parts)
        return is_extended and (new.role is not Role.FUNCTION or old.is_only_promised)

    def _record_first(self, new: list[Definition]) -> None:
        recorded = []
        for definition in new:
            old = self.definitions.get(definition.name)
            if old and definition.role is not Role.MACRO:
                old.parts = definition.parts
            elif not old or definition.is_certain:
                recorded.append(definition)
        self.redefiner.record(recorded)

    def _unchanged(self, new: list[Definition], gone: set[str]) -> set[str]:
        """The names that need not be declared again, so that their objects stay valid."""

        def is_same(definition: Definition) -> bool:
            old = self.definitions.get(definition.name)
            is_sound = old and old.is_certain and old.name not in self.redefiner.stale
            has_variables = definition.has_state or any(p.variables for p in definition.parts)
            return bool(old and is_sound and old.texts == definition.texts and not has_variables)

        same = [definition for definition in new if is_same(definition)]
        while True:
            kept = {name for definition in same for name in definition.names}
            renewed = gone | {name for definition in new for name in definition.names} - kept
            still = [definition for definition in same if not definition.mentions & renewed]
            if len(still) == len(same):
                return kept
            same = still

    def _source(
        self, unit: Unit, parts: list[Part], new: list[Definition], is_alone: bool
    ) -> tuple[str, str, str]:
        """What must come before the unit's own, that, and what must follow. If it `is_alone`, it
        goes to a compiler that has seen nothing else."""
        scope = self.cling.new_scope()
        write = self.redefiner.writer(new, parts, scope)
        renewed = {name for definition in new for name in definition.names}
        macros = [
            d.name
            for d in self.definitions
            if d.role is Role.MACRO and d.parts[0].piece.origin in unit.texts
        ]
        own = [f"#undef {name}\n" for name in [*unit.guards, *macros]]
        for part in parts:
            is_new = is_alone or part.piece.text not in self.unnamed
            if part.piece.kind is Kind.DIRECTIVE:
                own.append(generations.outside(part))
            elif part.name in renewed or (
                not part.name and (part.also or mentions(part.piece.text) & renewed)
            ):
                own.append(write(part))
            elif is_new and (is_alone or part.name not in self.definitions):
                own.append(generations.outside(part))
        others = [p for d in new for p in d.parts if p not in parts]
        before = [write(p) for p in others if p.role is not Role.FUNCTION]
        after = [write(p) for p in others if p.role is Role.FUNCTION]
        return "".join(before), "".join(own), "".join(after)

    def _assign_numbers(self, new: list[Definition]) -> list[Definition]:
        """To the variables that exist, where the values need nothing else. Returns the rest."""
        known, rest = {"true", "false"}, []
        for definition in new:
            part = definition.parts[0]
            old, statement = self.definitions.assigned_by(part), without_type(part.text)
            if old and mentions(statement) <= known | set(old.names):
                self.cling.submit(replace(part.piece, text=statement), IN_A_FUNCTION, Mode.PROCESS)
                old.parts = [part]
                known.update(old.names)
            else:
                rest.append(definition)
        return rest

    def _interpret(
        self, unit: Unit, parts: list[Part], new: list[Definition], gone: set[str]
    ) -> None:
        was_compiled = any(self.compiled.get(origin) for origin in unit.texts)
        new = new if was_compiled else self._assign_numbers(new)
        unchanged = set() if was_compiled else self._unchanged(new, gone)
        new = [definition for definition in new if definition.name not in unchanged]
        source = "".join(self._source(unit, parts, new, is_alone=False))
        whole = Piece(Kind.COMMAND, 1, 0, "", origin=next(iter(unit.texts)))
        self.redefiner.replace(new, lambda: self.cling.run(source, Mode.DECLARE, whole), gone)

    def _compile(
        self, unit: Unit, parts: list[Part], new: list[Definition], gone: set[str], aclic: str
    ) -> None:
        origin = next(iter(unit.texts))
        before, own, after = self._source(unit, parts, new, is_alone=True)
        path = Path(self._build_directory.name, f"{self.cling.new_scope()}.cxx")
        path.write_text(own, encoding="utf-8")
        command = Piece(Kind.COMMAND, 1, 0, f".L {path}{aclic}", origin=origin)

        def declare() -> None:
            try:
                self.cling.submit(command, "", Mode.PROCESS)
            except CellFailedError:
                problem = f"{origin}: error: ACLiC could not compile it; see stderr"
                raise CellFailedError("ClingError", problem) from None
            self.cling.run(before + after, Mode.DECLARE, replace(command, kind=Kind.DEFINITION))

        self.redefiner.replace(new, declare, gone)

    def unload(self, origin: str) -> None:
        self.load(origin, "")
        del self.loaded[origin]
