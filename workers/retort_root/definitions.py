"""The session's global C++ names: the source of each, and what uses it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .cpp_subject import Part, Role, has_lambda, is_plain_lambda, mentions, number_type, uses
from .cpp_tokens import bare

_INLINED = re.compile(
    r"\b(?:inline|constexpr|consteval|template|auto)\b|=|\b(?:RNode|RInterface|RResultPtr)\b.*\("
)
_BUILDS_ON_A_FRAME = re.compile(
    r"(?:\.|->)\s*(?:Filter|(?:Re|)[Dd]efine\w*|Vary|Range|Alias|Histo\wD|Profile\dD|Count|Sum|Mean)"
    r"\s*[(<]"
)
_STATIC_DATA = re.compile(r"\bstatic\s+(?!(?:inline\s+)?const)[^;(={]*[;={]")


@dataclass(eq=False)
class Definition:
    """All that goes under one global name: a function's overloads, a class and its methods."""

    name: str
    role: Role
    parts: list[Part]
    serial: int = 0  # when it was compiled; equal for what was compiled together
    is_plain: bool = False  # declared as in a source file, where cling cannot shadow it
    is_doubtful: bool = False  # there was a compile error, so cling may not have it
    types_scope: str = ""  # the namespace of a class that had to be given a new name
    assigned: list[str] = field(default_factory=list)  # later statements that set the variable
    address: int = 0  # of a number, once it has been asked for

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.name, *(name for p in self.parts for name in p.also)]))

    @property
    def texts(self) -> list[str]:
        return [part.text for part in self.parts] + self.assigned

    @property
    def heads(self) -> set[str]:
        return {part.head for part in self.parts if not part.is_promise}

    @property
    def mentions(self) -> set[str]:
        return {name for text in self.texts for name in mentions(text)} - set(self.names)

    @property
    def is_certain(self) -> bool:
        return not self.is_doubtful and not any(p.piece.is_conditional for p in self.parts)

    @property
    def has_entry_point(self) -> bool:
        """Is it one function, whose address can be taken?"""
        bodies = [part for part in self.parts if not part.is_promise]
        return self.role is Role.FUNCTION and self.is_certain and len(bodies) == 1

    @property
    def may_be_inlined(self) -> bool:
        """Can its users hold code of its own? Those of a function have its default arguments, and
        the frames and lambdas that it has returned."""
        if not self.has_entry_point or any(map(has_lambda, self.texts)):
            return True
        is_inlined = any(_INLINED.search(part.head) for part in self.parts)
        return is_inlined or any(map(_BUILDS_ON_A_FRAME.search, self.texts))

    @property
    def has_state(self) -> bool:
        """Would compiling it again set a variable back?"""
        if self.role is Role.NAMESPACE:  # whose variables are carried over
            return False
        if self.role is Role.OTHER:
            return True
        if self.role is Role.VARIABLE:
            return bool(self.assigned) or not is_plain_lambda(self.texts[0])
        has_objects = self.role is Role.TYPE and not self.texts[0].startswith("enum")
        return (has_objects and len(self.names) > 1) or any(
            _STATIC_DATA.search(bare(text).partition("{")[2]) for text in self.texts
        )

    @property
    def can_be_recompiled(self) -> bool:
        return self.is_certain and (self.role is Role.FUNCTION or not self.has_state)

    def uses(self, name: str) -> bool:
        """To compile a function again for nothing does no harm, so there a mention is enough."""
        if self.role is Role.FUNCTION and not self.may_be_inlined and not self.has_state:
            return name in self.mentions
        return name not in self.names and any(uses(text, name) for text in self.texts)

    def holds_code_of(self, other: "Definition | None", name: str) -> bool:
        """Of a variable. One that was only computed from a number is a result, and stays right."""
        is_data = other and (
            other.role in (Role.MACRO, Role.ALIAS)
            or (other.role is Role.VARIABLE and other.has_state)
        )
        return any(uses(text, name) and (not is_data or has_lambda(text)) for text in self.texts)

    @property
    def members(self) -> list[str]:
        """Of a namespace."""
        return [re.split("[ :]", part.key)[0] for part in self.parts if part.role is Role.NAMESPACE]

    def role_of_member(self, path: str) -> Role | None:
        if any(path in part.variables for part in self.parts):
            return Role.VARIABLE
        if any(part.key.startswith(f"{path}::") for part in self.parts):
            return Role.NAMESPACE
        return next((p.inner_role for p in self.parts if p.key.startswith(f"{path} ")), None)

    def has(self, new: Part) -> bool:
        """Would it change nothing to compile that part again?"""
        is_same = any(part.text == new.text for part in self.parts)
        return is_same and self.is_certain and not (self.has_state or new.variables)

    def can_take_value_of(self, new: Part) -> bool:
        """Are both the same numbers, of the same type? Then the old ones are assigned to, and all
        that was compiled against them has the new values."""
        kind = number_type(new.text)
        is_same = self.names == [new.name, *new.also] and kind == number_type(self.parts[0].text)
        return bool(kind) and is_same and self.is_certain and not new.piece.is_conditional

    def unkept_promise(self, new: Part) -> Part | None:
        """The prototype that `new` is the first to define."""
        same = [p for p in self.parts if p.key == new.key and p.role is new.role]
        if any(
            not p.is_promise and (p.exact_key == new.exact_key or p in self.displaced_by(new))
            for p in same
        ):
            return None
        promises = [part for part in same if part.is_promise]
        return next(
            (p for p in promises if p.exact_key == new.exact_key), next(iter(promises), None)
        )

    def is_extended_by(self, new: list[Part]) -> bool:
        """With members that it does not yet have."""
        is_member = new[0].role is Role.MEMBER or new[0].role is self.role is Role.NAMESPACE
        return is_member and not any(map(self.displaced_by, new))

    def displaced_by(self, new: Part) -> list[Part]:
        def is_same(old: Part) -> bool:
            if old.piece.origin == new.piece.origin or old.is_promise != new.is_promise:
                return old.exact_key == new.exact_key
            return old.key == new.key

        return [old for old in self.parts if is_same(old)]

    def merged_with(self, new: list[Part]) -> "Definition":
        parts = self.parts[:]
        for part in new:
            is_whole = part.role in (Role.VARIABLE, Role.ALIAS, Role.MACRO, Role.TYPE)
            if part.role not in (self.role, Role.MEMBER) or (
                is_whole and not self.is_only_promised
            ):
                return Definition(self.name, part.role, new, is_plain=True)
            displaced = self.displaced_by(part)
            if not part.is_promise and "=" not in part.head:  # it may have the default arguments
                displaced = [old for old in displaced if not old.is_promise]
            gone = [i for i, old in enumerate(parts) if old in displaced]
            parts = [old for i, old in enumerate(parts) if i not in gone]
            parts.insert(gone[0] if gone else len(parts), part)
        return Definition(self.name, self.role, parts, is_plain=True)

    @property
    def is_only_promised(self) -> bool:
        return all(part.is_promise for part in self.parts)


class Definitions:
    def __init__(self) -> None:
        self.by_name: dict[str, Definition] = {}  # under each of its names
        self.ever: set[str] = set()  # also those that have been removed, whose symbols remain
        self.serial = 0

    def __contains__(self, name: object) -> bool:
        return name in self.by_name

    def __iter__(self) -> Iterator[Definition]:
        return iter({id(definition): definition for definition in self.by_name.values()}.values())

    def get(self, name: str) -> Definition | None:
        return self.by_name.get(name)

    @property
    def types(self) -> set[str]:
        return {name for name, found in self.by_name.items() if found.role is Role.TYPE}

    def add(self, compiled_together: Iterable[Definition]) -> None:
        self.serial += 1
        for definition in compiled_together:
            definition.serial = self.serial
            self.by_name |= dict.fromkeys(definition.names, definition)
            self.ever.update(definition.names)

    def assigned_by(self, new: Part) -> Definition | None:
        """The definition that `new` only gives other values."""
        old = self.get(new.name) if new.role is Role.VARIABLE else None
        is_whole = old and all(self.get(name) is old for name in old.names)
        return old if old and is_whole and old.can_take_value_of(new) else None

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.by_name.pop(name, None)

    def called_from(self, names: Iterable[str]) -> set[str]:
        """Those that are global, and all that the code behind them uses in turn."""
        found: set[str] = set()
        waiting = [name for name in names if name in self]
        while waiting:
            found.add(name := waiting.pop())
            definition = self.by_name[name]
            if definition.role is not Role.VARIABLE or not definition.has_state:
                further = (definition.mentions & self.by_name.keys()) - found
                waiting += filter(definition.uses, further)
        return found


def in_order_of_use(definitions: list[Definition]) -> list[Part]:
    """Each part after what it mentions. Prototypes break the circles."""
    waiting = [(d, part) for d in sorted(definitions, key=lambda d: d.serial) for part in d.parts]
    missing = {name for definition in definitions for name in definition.names}
    promised: set[str] = set()
    ordered = []

    def is_ready(definition: Definition, part: Part, strictly: bool) -> bool:
        is_first = next(p for d, p in waiting if d is definition) is part
        needed = (mentions(part.piece.text) & missing) - set(definition.names)
        return is_first and not (needed if strictly else needed - promised)

    while waiting:
        candidates = (w for strictly in (True, False) for w in waiting if is_ready(*w, strictly))
        definition, part = chosen = next(candidates, waiting[0])
        waiting = [other for other in waiting if other is not chosen]
        ordered.append(part)
        if part.is_promise:
            promised.add(definition.name)
        elif definition.role is Role.TYPE or all(d is not definition for d, _ in waiting):
            missing.difference_update(definition.names)
        else:
            promised.add(definition.name)
    return ordered
