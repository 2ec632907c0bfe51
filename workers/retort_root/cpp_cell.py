"""Runs a C++ cell in cling, piece by piece."""

import itertools
import re
from dataclasses import replace
from pathlib import Path

from . import cpp_numbers, generations
from .bridge import Mode, Request, Verdict
from .cling import CellFailedError, Cling
from .cpp_conditions import DIRECTIVE, Conditions
from .cpp_opening import AT_FILE_SCOPE, IN_A_FUNCTION, opening_for
from .cpp_split import Kind, Piece, split
from .cpp_subject import Part, Role, mentions, without_type
from .cpp_tokens import UnbalancedError, tokenize
from .definitions import Definition
from .macros import GUARD, Macros
from .outcome import Outcome, sendable
from .redefinition import Redefiner

QUITTING = (".q", ".qqq", ".quit", ".exit")
PROMPTS_OWN = (".ls", ".pwd", ".which")  # commands of ROOT's prompt that cling does not know
NOT_WORTH_SHOWING = ("(void)", "(std::basic_ostream", "(std::ostream")
MACRO_COMMAND = re.compile(
    r"\s*\.(?P<verb>[LUxX])k?\s+(?P<file>.+?\.(?:C|c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|icc))"
    r"(?P<aclic>\+\+?[a-zA-Z-]*)?\s*(?P<arguments>\(.*\))?[\s;]*",
    re.DOTALL,
)
CAPTURELESS = re.compile(r"\[\s*\]\s*[({]")
CAPTURES = re.compile(r"[=(,]\s*(\[[^\]]*\])\s*[({]")
CONSTANT = re.compile(r"[^=({]*\bconst\b")
LITERAL_VALUE = re.compile(r"[^=({]*=[-+*/\d.e\s]*f?;")
ASSIGNMENT = re.compile(r"(\w+)\s*(?:=(?!=)|(?:\.|->)(?:push_back|emplace_back)\()")


class CppRunner:
    """What outlives a cell."""

    def __init__(self, cling: Cling) -> None:
        self.cling = cling
        self.redefiner = Redefiner(cling)
        self.definitions = self.redefiner.definitions
        self.macros = Macros(self.redefiner)
        self.cell = ""
        self.serial_before = 0  # of the last definition of earlier cells
        self.failure: CellFailedError | None = None  # in a request that came through ROOT
        self.texts = itertools.count(1)
        self.guarded: set[str] = set()
        cling.bridge.hook(self._decide)

    def begin_cell(self, name: str) -> None:
        """In either language."""
        self.cling.begin_cell()
        self.cell, self.failure = name, None
        self.serial_before = self.definitions.serial
        self.macros.read_in_cell = {}

    def run(self, code: str, outcome: Outcome) -> None:
        cell = Cell(self)
        try:
            cell.run(split(code.replace("\r\n", "\n"), self.cell))
            outcome.value = cell.value
        except UnbalancedError as error:
            outcome.fail("ClingError", f"{self.cell}:{error.line}: error: {error}; nothing was run")
            outcome.left_nothing = True
        except CellFailedError as error:
            self._fail(self.failure or error, outcome)
            outcome.left_nothing = self.cling.refused_first

    def end_cell(self, outcome: Outcome) -> None:
        """In either language. One in which cling reported an error must be undone, for ROOT does
        not clear up after that."""
        if self.failure and not outcome.must_undo:
            self._fail(self.failure, outcome)
        self.cling.messages += self.cling.bridge.take_messages()
        try:
            if not (outcome.must_undo or self.cling.bridge.cling_failed):
                self.redefiner.refresh()
                self.redefiner.expressions.compile_booked()
        except CellFailedError as error:
            self._fail(error, outcome)
        except Exception as error:  # RDataFrame's own
            outcome.fail("ClingError", str(error))
            outcome.must_undo = True
        outcome.messages += self.cling.messages + self.cling.bridge.take_messages()
        told = [m.text for m in outcome.messages if m.location == "cling" and m.is_error]
        if self.cling.bridge.take_cling_failure():
            if told and outcome.error_type != "InputError":
                outcome.fail("ClingError", "\n".join([*told[:3], outcome.error or ""]).strip())
            outcome.error_type = outcome.error_type or "ClingError"
            outcome.must_undo = True
        if outcome.must_undo:
            self._doubt_cell()

    def _doubt_cell(self) -> None:
        """In case there is no standby to undo it."""
        for definition in self.definitions:
            if definition.serial > self.serial_before and definition.is_plain:
                definition.is_doubtful = True
                self.macros.compiled.clear()

    def _fail(self, error: CellFailedError, outcome: Outcome) -> None:
        outcome.fail(*error.args)
        outcome.must_undo |= outcome.error_type in ("ClingError", "Exit")

    def follow_command(self, line: str) -> str | None:
        """Returns what is left for ROOT to do of a line such as `.x macro.C`, if anything."""
        command = MACRO_COMMAND.fullmatch(line)
        directories = str(self.cling.bridge.root.TROOT.GetMacroPath()).split(":") if command else []
        path = self.macros.find(command["file"], directories) if command else None
        if not (command and path):
            return line
        if command["verb"] == "U":
            self.macros.unload(path)
            return None
        text = self.macros.read(path)
        try:
            tokens = [token for token in tokenize(text) if token.kind != "directive"]
            if [token.text for token in tokens if token.text != ";"] == ["{"]:  # an unnamed macro
                start, end = tokens[0].start, tokens[0].end
                Cell(self).run(
                    split(f"{text[:start]} {text[start + 1 : end - 1]} {text[end:]}", path)
                )
                return None
            if not self.macros.load(path, text, command["aclic"] or ""):
                return line
        except UnbalancedError as error:
            if path not in self.macros.loaded:  # as #if and #else may make it seem
                self.macros.loaded[path] = ""
                return line
            raise CellFailedError("ClingError", f"{path}:{error.line}: error: {error}") from None
        self.redefiner.refresh()
        function = Path(path).stem
        if command["verb"] == "L" or function not in self.definitions:
            return None
        self.redefiner.check(function)
        return f"{function}{command['arguments'] or '()'}"

    def _decide(self, request: Request, code: str) -> tuple[Verdict, str]:
        """What becomes of code that Python or a macro has given to the interpreter."""
        try:
            rest = self._declare(code) if request is Request.SOURCE else self._process(code)
            self.redefiner.refresh()
        except UnbalancedError:  # cling will say so, or wait for the rest
            return Verdict.PASS_ON, ""
        except CellFailedError as error:
            self.failure = self.failure or error
            return Verdict.FAILED, ""
        except BaseException as error:  # it cannot pass through ROOT's frames
            self.failure = self.failure or CellFailedError(type(error).__name__, str(error))
            return Verdict.FAILED, ""
        self.cling.has_run = True
        if rest is None:
            return Verdict.DONE, ""
        return (Verdict.PASS_ON, "") if rest is code else (Verdict.SUBSTITUTED, rest)

    def _origin(self) -> str:
        return f"{self.cell}_string_{next(self.texts)}"

    def _declare(self, code: str) -> str | None:
        if GUARD.match(code):  # so that it is compiled once
            if code in self.guarded:
                return code
            self.guarded.add(code)
        return None if self.macros.load(self._origin(), code) else code

    def _process(self, line: str) -> str | None:
        if line.lstrip().startswith("."):
            return self.follow_command(line)
        pieces = split(line, self._origin())
        defines = any(part.name for piece in pieces for part in self.redefiner.parts_of(piece))
        if not (defines or any(map(self.macros.local_header, pieces))):
            self.redefiner.check(line)
            return line
        is_value = pieces[-1].kind is Kind.EXPRESSION  # which ProcessLine returns
        Cell(self).run(pieces[:-1] if is_value else pieces)
        return pieces[-1].text if is_value else None


class Cell:
    def __init__(self, runner: CppRunner) -> None:
        self.runner = runner
        self.cling = runner.cling
        self.redefiner = runner.redefiner
        self.definitions = runner.definitions
        self.conditions = Conditions()
        self.later: list[Piece] = []  # the pieces after the present one
        self.value: str | None = None

    def run(self, pieces: list[Piece]) -> None:
        for i, piece in enumerate(pieces):
            self.later = pieces[i + 1 :]
            directive = DIRECTIVE.match(piece.text) if piece.kind is Kind.DIRECTIVE else None
            if directive:
                self._follow(piece, *directive.groups())
            elif self.conditions.active:
                self._run_piece(piece)
        if self.conditions.open:
            raise CellFailedError("ClingError", f"{pieces[0].origin}: error: an #if has no #endif")

    def _follow(self, piece: Piece, word: str, rest: str) -> None:
        if not word.startswith("if") and not self.conditions.open:
            raise CellFailedError(
                "ClingError", f"{piece.origin}:{piece.line}: error: #{word} without #if"
            )
        holds = False
        if self.conditions.needs_test(word):
            text = f"#{word.removeprefix('el')}{rest}\ntrue\n#else\nfalse\n#endif\n"
            test = replace(piece, kind=Kind.EXPRESSION, text=text)
            holds = "true" in self.cling.submit(test, "\n", Mode.EVALUATE)
        self.conditions.follow(word, holds)

    def _run_piece(self, piece: Piece) -> None:
        if piece.kind is Kind.COMMAND:
            self._command(piece)
        elif piece.kind is Kind.EXPRESSION:
            self.redefiner.refresh()
            self.redefiner.check(piece.text)
            value = self.cling.submit(piece, "\n", Mode.EVALUATE)
            if value and not value.startswith(NOT_WORTH_SHOWING):
                self.value = sendable(value.rstrip())
        elif piece.kind is Kind.BINDING:
            self._unpack(piece)
        elif piece.kind is Kind.STATEMENTS:
            if not self._store_number(piece):
                self._run_statements(self._with_assignments(piece))
        elif header := self.runner.macros.local_header(piece):
            self._include(piece, header)
        else:
            self._define(piece, self.redefiner.parts_of(piece))

    def _command(self, piece: Piece) -> None:
        word = piece.text.split()[0]
        if word in QUITTING:
            raise CellFailedError("Exit", f"The cell called {word}; root_session ends a session.")
        self.redefiner.refresh()
        if word in PROMPTS_OWN:
            call = f'gROOT->ProcessLine(R"command({piece.text.strip()})command");'
            piece = replace(piece, kind=Kind.STATEMENTS, text=call)
        elif rest := self.runner.follow_command(piece.text):
            piece = replace(piece, text=rest)
        else:
            return
        self.cling.submit(piece, IN_A_FUNCTION, Mode.PROCESS)

    def _include(self, directive: Piece, path: str) -> None:
        macros = self.runner.macros
        try:
            is_loaded = macros.include(path)
        except UnbalancedError:
            is_loaded = False
        if not is_loaded:
            self.cling.submit(directive, AT_FILE_SCOPE, Mode.PROCESS)

    def _store_number(self, statements: Piece) -> bool:
        """True if they only give one that exists another value, and that has been done."""
        if len(statements.names) != 1 or statements.names[0] not in self.definitions:
            return False
        part = self.redefiner.parts_of(statements)[0]
        old = self.definitions.assigned_by(part)
        if not (old and cpp_numbers.store(self.cling.bridge, old, statements.text)):
            return False
        old.parts = [part]
        self.cling.has_run = True
        return True

    def _with_assignments(self, statements: Piece) -> Piece:
        """In place of the definitions that only give numbers other values."""
        if not any(name in self.definitions for name in statements.names):
            return statements
        text, parts = statements.text, []
        for piece, part in zip(statements.parts, self.redefiner.parts_of(statements), strict=True):
            old = self.definitions.assigned_by(part)
            if old and all(statements.names.count(name) == 1 for name in old.names):
                old.parts = [part]
                at, assignment = piece.start - statements.start, without_type(piece.text)
                text = text[:at] + assignment + text[at + len(assignment) :]
                parts.append(replace(piece, text=assignment, names=[]))
            else:
                parts.append(piece)
        names = [name for piece in parts for name in piece.names]
        return replace(statements, text=text, names=names, parts=parts)

    def _run_statements(self, piece: Piece) -> None:
        """Until they have run, their variables are local: what uses an older one of the name is
        not yet up to date, and a lambda would have to capture them."""
        if len(piece.parts) == 1:
            self._execute(piece)
            return
        lambdas = [part.text for part in piece.parts if CAPTURELESS.search(part.text)]
        captured = set(re.findall(r"\w+", "".join(CAPTURES.findall(piece.text))))
        wanted = {name for text in lambdas for name in mentions(text[text.find("[") :])} - captured
        # cling would initialise such a constant ahead of the statements before it.
        before_constants = {
            part.start
            for part, following in itertools.pairwise(piece.parts)
            if CONSTANT.match(following.text) and not LITERAL_VALUE.fullmatch(following.text)
        }

        def ends_group(part: Piece) -> bool:
            is_needed = not wanted.isdisjoint(part.names) or part.start in before_constants
            return is_needed or self.redefiner.has_users(part.names)

        for group in piece.divided(ends_group):
            self._execute(group)

    def _execute(self, statements: Piece) -> None:
        redefiner = self.redefiner
        if redefiner.changed and "(" in statements.text:
            redefiner.refresh()
        assigned = [
            (found[1], part.text)
            for part in statements.parts
            if (found := ASSIGNMENT.match(part.text))
        ]
        overwritten = [
            name for name, text in assigned if name not in mentions(text.partition("=")[2] or text)
        ]
        if redefiner.stale or redefiner.suspect:
            redefiner.check(statements.text, ignoring=[*statements.names, *overwritten])
        old = filter(None, map(self.definitions.get, statements.names))
        needs_forgetting = any(d.is_plain or d.role is not Role.VARIABLE for d in old)
        redefiner.make_way(statements.names, forget=needs_forgetting)
        try:
            self.cling.submit(statements, opening_for(statements, self.definitions), Mode.PROCESS)
        except CellFailedError as error:
            if error.args[0] != "ClingError":  # it threw, and its variables exist all the same
                self._record_variables(statements)
            raise
        self._record_variables(statements)
        for name, text in assigned:
            redefiner.note_assignment(name, text, name in overwritten)

    def _record_variables(self, statements: Piece) -> None:
        for part in self.redefiner.parts_of(statements):
            if part.name:
                self.redefiner.record([Definition(part.name, Role.VARIABLE, [part])])

    def _unpack(self, piece: Piece) -> None:
        """cling crashes on a structured binding among statements, and cannot redefine one at file
        scope. It can redefine references to one."""
        self.redefiner.refresh()
        self.redefiner.check(piece.text, ignoring=piece.names)
        scope = self.cling.new_scope()
        hidden = replace(piece, text=f"namespace {scope} {{ {piece.text} }}")
        self.cling.submit(hidden, AT_FILE_SCOPE, Mode.PROCESS)
        references = " ".join(f"auto &{name} = {scope}::{name};" for name in piece.names)
        self._run_piece(split("\n" * (piece.line - 1) + references, piece.origin)[0])

    def _define(self, piece: Piece, parts: list[Part]) -> None:
        first = parts[0]
        old = self.definitions.get(first.name)
        if first.is_promise:
            self._promise(first, old)
        elif old is None:
            self._introduce(piece, parts)
        elif all(old.has(part) for part in parts) and first.name not in self.redefiner.stale:
            return
        elif promise := old.unkept_promise(first):
            self.cling.run(generations.inside(first, promise.scope), Mode.DECLARE, piece)
            self.redefiner.extend(old, parts)
        elif old.is_extended_by(parts):
            self.cling.submit(piece, AT_FILE_SCOPE, Mode.PROCESS)
            self.redefiner.extend(old, parts)
        else:
            self.redefiner.regenerate([old.merged_with(parts)], parts)
            self._tell_of_overloads(first, old)

    def _introduce(self, piece: Piece, parts: list[Part]) -> None:
        first = parts[0]
        is_named = first.name and first.role is not Role.MEMBER
        definition = Definition(first.name, first.role, parts)
        if is_named and not self.definitions.ever.isdisjoint(definition.names):
            self.redefiner.regenerate([definition], parts)
            return
        self.cling.submit(piece, AT_FILE_SCOPE, Mode.PROCESS)
        if is_named:
            self.redefiner.record([definition])

    def _tell_of_overloads(self, new: Part, old: Definition) -> None:
        if new.role is not Role.FUNCTION or old.role is not Role.FUNCTION:
            return
        replaced = old.displaced_by(new)
        for part in old.parts:
            is_other = part.piece.origin != new.piece.origin and part.exact_key != new.exact_key
            if is_other and not part.is_promise:
                fate = "replaces" if part in replaced else "is an overload, and does not replace"
                self.cling.warn(f"'{new.head}' {fate} '{part.head}' of {part.piece.origin}")

    def _promise(self, promise: Part, old: Definition | None) -> None:
        """To allow redefinition, cling gives each declaration a namespace of its own, where a later
        definition cannot find it. So a prototype and its definition are declared plainly."""
        later = [p for p in self.later if p.kind is Kind.FUNCTION and p.names == [promise.name]]
        bodies = [part for piece in later for part in self.redefiner.parts_of(piece)]
        body = next((part for part in bodies if part.key == promise.key), None)
        is_known = old and any(part.key == promise.key for part in old.parts)
        if body and promise.name in self.definitions.ever:
            if old and old.has(body) and (old.has(promise) or "=" not in promise.head):
                return
            others = [part for part in old.parts if part.key != promise.key] if old else []
            promise.scope = "any"
            parts = [*(others if old and old.role is Role.FUNCTION else []), promise]
            self.redefiner.regenerate([Definition(promise.name, promise.role, parts)], [promise])
        elif not is_known:
            self.cling.submit(promise.piece, "", Mode.DECLARE)
            if old:
                self.redefiner.extend(old, [promise])
            else:
                definition = Definition(promise.name, promise.role, [promise], is_plain=True)
                self.redefiner.record([definition])
