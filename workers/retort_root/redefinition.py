"""Sees to it that what runs is the newest definition of each global C++ name.

A function that is defined again takes over the old one's entry point. Whatever else was compiled
against a name that has changed is compiled again from its source. What has no source to go back to,
such as a frame that was made with a lambda, is stale: a cell that uses it fails.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from . import generations
from .bindings import Bindings
from .bridge import Mode
from .cling import CellFailedError, Cling
from .cpp_split import Kind, Piece
from .cpp_subject import Part, Role, has_lambda, mentions, parts_of
from .definitions import Definition, Definitions, in_order_of_use
from .entry_points import EntryPoints, Redirect
from .expressions import Expressions
from .held_code import HeldCode

# In the mangled name of a type that keeps code to run later. Lambdas are $_0 or Ul...E_.
HOLDS_CODE = re.compile(r"RInterface|RResultPtr|St8function|3TF[123]|\$_\d|Ul\w*E\d*_")
CALLED_IN_A_STRING = re.compile(r"(?<![\w.])(\w+)\s*(?:\(|\.\w+\(|->)")


class Redefiner:
    def __init__(self, cling: Cling) -> None:
        self.cling = cling
        self.definitions = Definitions()
        self.entry_points = EntryPoints(cling)
        self.expressions = Expressions(cling, self.entry_points)
        self.held = HeldCode(cling.bridge.root, self.definitions)
        self.bindings = Bindings(cling, self.check, self.held.note)
        self.changed: dict[str, Definition | None] = {}  # with what each was, until `refresh`
        self.stale: dict[str, str] = {}  # with the name whose old definition it has
        self.suspect: dict[str, str] = {}  # variables that are stale if their type holds code
        self.noted: dict[str, Definition] = {}  # whose entry points are known
        self.with_methods: set[str] = set()  # classes that have changed
        self.opened: set[str] = set()  # by `using namespace`

    def parts_of(self, piece: Piece) -> list[Part]:
        self.opened.update(re.findall(r"^using\s+namespace\s+(\w+)", piece.text))
        parts = parts_of(piece, self.definitions.types if piece.kind is Kind.DEFINITION else ())
        name = parts[0].name
        is_foreign = parts[0].role is Role.NAMESPACE and name not in self.definitions.ever
        if is_foreign and self.cling.bridge.root.gInterpreter.CheckClassInfo(name, False, True):
            return [Part(piece, Role.OTHER, key=piece.text)]
        return parts

    def record(self, compiled: list[Definition]) -> None:
        """They have been, or are about to be, compiled together."""
        self.expressions.collect(self.definitions.serial)
        earlier = {name: self.definitions.get(name) for d in compiled for name in d.names}
        again = [name for name in earlier if name in self.definitions.ever]
        self.definitions.add(compiled)
        for name, old in earlier.items():
            self.stale.pop(name, None)
            self.suspect.pop(name, None)
            if name in again:
                self.changed.setdefault(name, old)
            new = self.definitions.by_name[name]
            is_lambda = new.role is Role.VARIABLE and not new.has_state  # which cppyy cannot find
            if name in again or is_lambda or self.bindings.is_bound(name):
                self.bindings.renew(name, new)

    def extend(self, definition: Definition, parts: list[Part]) -> None:
        """With parts that have been compiled, and that displace none."""
        definition.parts += parts
        if definition.role is Role.FUNCTION and definition.name in self.noted:
            self.changed.setdefault(definition.name, None)

    def note_assignment(self, name: str, statement: str, is_whole: bool) -> None:
        variable = self.definitions.get(name)
        if not variable or variable.role is not Role.VARIABLE:
            return
        if is_whole:
            self.stale.pop(name, None)
            self.suspect.pop(name, None)
        if statement not in variable.assigned and has_lambda(statement):
            variable.assigned.append(statement)
            variable.serial = max(variable.serial, self.definitions.serial * is_whole)

    def remove(self, names: Iterable[str]) -> None:
        self.expressions.collect(self.definitions.serial)
        self.definitions.serial += 1
        for name in names:
            self.changed.setdefault(name, self.definitions.get(name))
            self.definitions.remove([name])
            self.stale.pop(name, None)
            self.suspect.pop(name, None)
            self.bindings.withdraw(name)

    def make_way(self, names: Iterable[str], forget: bool = True) -> None:
        """Before the names are defined again."""
        known = [name for name in names if name in self.definitions]
        self._note([self.definitions.by_name[name] for name in known])
        for name in known:
            self.bindings.unlist(name)
        if forget:
            kinds = {name: self.definitions.by_name[name].role for name in known}
            self.cling.forget(n for n in known if kinds[n] not in (Role.MACRO, Role.OTHER))

    def _note(self, definitions: list[Definition]) -> None:
        new = {
            d.name: d for d in definitions if d.has_entry_point and self.noted.get(d.name) is not d
        }
        if self.entry_points.note({name: name for name in new}):
            self.noted |= new

    def renamed(self, definitions: list[Definition], scope: str) -> set[str]:
        """The classes whose old description in ROOT, or in Python, would be wrong."""
        for new in definitions:
            old = self.definitions.get(new.name)
            if old and generations.can_be_renamed(new.parts[0]) and len(new.names) == 1:
                is_edited = old.texts != new.texts or bool(old.types_scope)
                if self.bindings.is_bound(new.name) or (is_edited and self._has_class(new.name)):
                    new.types_scope = generations.types_scope(scope)
        return {new.name for new in definitions if new.types_scope}

    def _has_class(self, name: str) -> bool:
        return bool(self.cling.bridge.root.gROOT.GetListOfClasses().FindObject(name))

    def writer(
        self, definitions: list[Definition], fresh: list[Part], scope: str
    ) -> Callable[[Part], str]:
        """What gives the source of each of their parts. Only `fresh` variables start anew."""
        renamed = self.renamed(definitions, scope)
        old_namespaces = {}
        for definition in definitions:
            if definition.role is Role.NAMESPACE and definition.name in self.definitions:
                alias = old_namespaces[definition.name] = self.cling.new_scope()
                self.cling.attempt(f"namespace {alias} = ::{definition.name};")
        bodies = {(p.name, p.key) for d in definitions for p in d.parts if not p.is_promise}

        def write(part: Part) -> str:
            if part.variables and part not in fresh:
                return generations.carried_over(part, scope, old_namespaces[part.name])
            if part.is_promise and (part.scope or (part.name, part.key) in bodies):
                part.scope = scope
            elif part.is_promise:  # of a library's function
                return generations.outside(part)
            return generations.inside(part, scope, renamed)

        return write

    def _source(self, definitions: list[Definition], fresh: list[Part]) -> str:
        write = self.writer(definitions, fresh, self.cling.new_scope())
        opened = [d.name for d in definitions if d.name in self.opened]
        # A directive cannot be taken back. With both, a name is ambiguous, and not silently old.
        directives = [f"using namespace {name};" for name in opened]
        return "".join([*map(write, in_order_of_use(definitions)), *directives])

    def regenerate(self, definitions: list[Definition], fresh: list[Part]) -> None:
        source = self._source(definitions, fresh)
        blamed = (fresh or definitions[0].parts)[0].piece
        self.replace(definitions, lambda: self.cling.run(source, Mode.DECLARE, blamed))

    def replace(
        self, definitions: list[Definition], declare: Callable[[], object], gone: Iterable[str] = ()
    ) -> None:
        names = {name for definition in definitions for name in definition.names}
        earlier = [old for d in definitions if (old := self.definitions.get(d.name))]
        gone = {*gone, *(name for old in earlier for name in old.names)} - names
        self.make_way(sorted(names | gone))
        try:
            declare()
        except CellFailedError:
            self.remove((names | gone) & self.definitions.by_name.keys())  # if nothing undoes it
            raise
        self.remove(gone)
        for definition in definitions:
            definition.is_plain = True
        self.record(definitions)

    def has_users(self, names: list[str]) -> bool:
        """Would anything have to be brought up to date if they changed?"""
        self.expressions.collect(self.definitions.serial)
        known = {name for name in names if name in self.definitions.ever}
        return bool(known) and (
            self.expressions.mention(known)
            or not known.isdisjoint([*self.stale, *self.suspect])
            or any(known & definition.mentions for definition in self.definitions)
        )

    def refresh(self) -> None:
        self.expressions.collect(self.definitions.serial)
        causes: dict[str, int] = {}
        is_risky = False
        while self.changed:
            changed, self.changed = self.changed, {}
            is_risky |= any(self._may_break_users(name, old) for name, old in changed.items())
            spreading = self._redirect(changed)
            causes |= spreading
            self._recompile(self._users_of(spreading, changed), is_risky)
        for name in [name for name in self.suspect if self.expressions.mention([name])]:
            self._is_stale(name)
        if causes:
            self.expressions.refresh(causes, self.definitions.serial, is_risky)
            self.expressions.disable_users_of(self.stale)
            self.held.retire(causes)
        self.bindings.imports.update()

    def _may_break_users(self, name: str, old: Definition | None) -> bool:
        new = self.definitions.get(name)
        if not (old and new) or old.heads != new.heads:
            return True
        is_inferred = any(re.search(r"\b(auto|template)\b|\[", head) for head in new.heads)
        return is_inferred and old.texts != new.texts

    def _redirect(self, changed: dict[str, Definition | None]) -> dict[str, int]:
        """Returns the names whose users are still out of date, with the serial of each."""
        self._note(
            [d for name in changed if name in self.noted and (d := self.definitions.get(name))]
        )
        spreading: dict[str, int] = {}
        for name, old in changed.items():
            new = self.definitions.get(name)
            is_done = False
            if new and self.noted.get(name) is new:
                is_done = self.entry_points.redirect(name) is Redirect.DONE
            elif name in self.noted and not (new and new.role is Role.FUNCTION):
                self.entry_points.disable(name)
            if old and old.role is Role.TYPE and any("(" in text for text in old.texts):
                self.with_methods.add(name)
            if not (is_done and old and new and not old.may_be_inlined and old.heads == new.heads):
                serial = new.serial if new else self.definitions.serial + 1
                members = old.members if old and name in self.opened else []
                spreading |= dict.fromkeys([name, *members], serial)
        return spreading

    def _users_of(
        self, spreading: dict[str, int], changed: dict[str, Definition | None]
    ) -> dict[str, str]:
        """The definitions to compile again, each with a name for the sake of which."""
        users: dict[str, str] = {}
        last = self.definitions.serial + 1
        # A function may have been inlined in those that were compiled together with it.
        waiting = [
            (name, spreading.get(name, 0), changed.get(name)) for name in {*changed, *spreading}
        ]
        while waiting:
            name, serial, old = waiting.pop()
            for user in self.definitions:
                is_behind = user.serial < serial or bool(old and user.serial == old.serial)
                if user.name in users or not is_behind or not user.uses(name):
                    continue
                if user.can_be_recompiled:
                    users[user.name] = name
                    waiting += [(n, last * user.may_be_inlined, user) for n in user.names]
                elif user.role is not Role.VARIABLE:
                    self._give_up(user, name)
                elif user.serial < serial and user.holds_code_of(old, name):
                    self._suspect(user, name)
        return users

    def _recompile(self, users: dict[str, str], is_risky: bool) -> None:
        definitions = [self.definitions.by_name[name].merged_with([]) for name in users]
        is_risky |= not self.stale.keys().isdisjoint(users)
        if is_risky and definitions and not self._would_compile(definitions):
            order = dict.fromkeys(part.name for part in in_order_of_use(definitions))
            definitions = []
            for name in order:
                user = self.definitions.by_name[name]
                if self._would_compile([*definitions, user.merged_with([])]):
                    definitions.append(user.merged_with([]))
                else:
                    self._give_up(user, users[name])
        if definitions:
            self.regenerate(definitions, [])

    def _would_compile(self, definitions: list[Definition]) -> bool:
        names = [name for d in definitions if d.role is not Role.MACRO for name in d.names]
        return self.cling.would_compile(names, self._source(definitions, []))

    def _give_up(self, user: Definition, cause: str) -> None:
        self.cling.warn(
            f"'{user.name}' cannot be compiled again with the new '{cause}', so it will not run "
            "until it is defined again"
        )
        self._note([user])
        if self.noted.get(user.name) is user:
            self.entry_points.disable(user.name)
        self.stale |= dict.fromkeys(user.names, cause)
        self._guard(user, cause)

    def _suspect(self, variable: Definition, cause: str) -> None:
        self.suspect |= dict.fromkeys(variable.names, cause)
        self._guard(variable, cause)

    def _guard(self, stale: Definition, cause: str) -> None:
        """Python must ask before it uses that or its users, and what was made of it is suspect."""
        waiting, seen = [stale], {stale.name}
        while waiting:
            definition = waiting.pop()
            for name in definition.names:
                self.bindings.renew(name, definition)
            for user in self.definitions:
                if user.name not in seen and any(map(user.uses, definition.names)):
                    seen.add(user.name)
                    waiting.append(user)
                    if user.role is Role.VARIABLE and user.has_state:
                        self.suspect |= dict.fromkeys(user.names, cause)

    def _is_stale(self, name: str) -> bool:
        if cause := self.suspect.pop(name, None):
            kind = self._evaluate(f"typeid({name}).name()")
            classes = [*self.with_methods, *self.stale]
            holds_code = HOLDS_CODE.search(kind) or any(f"{len(c)}{c}" in kind for c in classes)
            if re.match(r'[^"]*"N4ROOT3RDF10RResultPtr', kind):
                holds_code = "true" not in self._evaluate(f"{name}.IsReady()")
            if holds_code:
                self.stale[name] = cause
        return name in self.stale

    def _evaluate(self, expression: str) -> str:
        with suppress(CellFailedError):
            return self.cling.submit(Piece(Kind.EXPRESSION, 1, 0, expression), "\n", Mode.EVALUATE)
        return ""

    def check(self, code: str, ignoring: Iterable[str] = ()) -> None:
        """Raises CellFailedError if running it would run an old definition."""
        if not (self.stale or self.suspect):
            return
        code = re.sub(r"\bdelete\s+\w+\s*;", "", code)
        names = {*mentions(code), *CALLED_IN_A_STRING.findall(code)}.difference(ignoring)
        for name in sorted(self.definitions.called_from(names)):
            if self._is_stale(name):
                origin = self.definitions.by_name[name].parts[0].piece.origin
                raise CellFailedError(
                    "ClingError",
                    f"'{name}' still has the old definition of '{self.stale[name]}', and cannot be "
                    f"brought up to date; recover: define '{name}' again ({origin} did)",
                )
