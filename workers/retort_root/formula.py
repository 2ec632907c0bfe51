"""Reads an expression in TTree::Draw's syntax into the terms of selection.h.

TTreeFormula cannot read an RNTuple, and drops an entry that lacks an element even where the result
does not need it. It is left only what this does not know, such as a call of a method.
"""

import math
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

from .listing import choose_from
from .outcome import RefusedError
from .redefinition import Redefiner
from .tables import NAME, Kind, Table

Operation = IntEnum(  # as in selection.h
    "Operation",
    "NUMBER ELEMENT INDEX ENTRY ITERATION CALL AND OR CHOICE ALT LENGTH SUM ANY MIN MAX ADD "
    "SUBTRACT MULTIPLY DIVIDE REMAINDER POWER LESS AT_MOST EQUAL UNEQUAL BIT_AND BIT_OR SHIFT_LEFT "
    "SHIFT_RIGHT",
    start=0,
)
BINARY = [  # from the loosest to the tightest
    {"||": "OR"},
    {"&&": "AND"},
    {"|": "BIT_OR"},
    {"&": "BIT_AND"},
    {"==": "EQUAL", "=": "EQUAL", "!=": "UNEQUAL"},
    {"<": "LESS", "<=": "AT_MOST", ">": "LESS", ">=": "AT_MOST"},
    {"<<": "SHIFT_LEFT", ">>": "SHIFT_RIGHT"},
    {"+": "ADD", "-": "SUBTRACT"},
    {"*": "MULTIPLY", "/": "DIVIDE", "%": "REMAINDER"},
]
SPECIAL = {  # with the number of arguments
    "Length$": ("LENGTH", 1),
    "Sum$": ("SUM", 1),
    "Min$": ("MIN", 1),
    "Max$": ("MAX", 1),
    "MinIf$": ("MIN", 2),
    "MaxIf$": ("MAX", 2),
    "Any$": ("ANY", 1),
    "Alt$": ("ALT", 2),
}
CONSTANTS = {"pi": math.pi, "true": 1, "false": 0, "kTRUE": 1, "kFALSE": 0}
FUNCTIONS = {
    "sq": "TMath::Sq",
    "int": "std::trunc",
    "abs": "std::fabs",
    "min": "std::fmin",
    "max": "std::fmax",
}
MOST_ARGUMENTS = 16  # as in selection.h
CALLER = """namespace {scope} {{
double retort_call(const double *retort_arguments) {{ return {expression}; }}
std::size_t retort_address() {{ return reinterpret_cast<std::size_t>(retort_call); }}
}}"""
SYNTAX = "write it as for TTree::Draw, with &&, || and Sum$(); root_inspect lists the columns"
_TOKEN = r"""\s*({}"[^"]*"|0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[fF]?
    |[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)*\$?|\|\||&&|[=!<>]=|<<|>>|\*\*|\S)"""


class UnknownSyntaxError(Exception):
    pass


def tokens_of(text: str, columns: list[str]) -> list[re.Match[str]]:
    """A column's name may hold a colon, as those of ATLAS do."""
    odd = sorted((name for name in columns if ":" in name and name in text), key=len, reverse=True)
    names = "".join(rf"{re.escape(name)}(?!\w)|" for name in odd)
    return list(re.finditer(_TOKEN.format(names), text, re.VERBOSE))


def top_level(text: str, columns: list[str]) -> Iterator[re.Match[str]]:
    depth = 0
    for token in tokens_of(text, columns):
        depth += (token[1] in ("(", "[")) - (token[1] in (")", "]"))
        if depth == 0:
            yield token


def _split_at(text: str, marks: list[re.Match[str]]) -> list[str]:
    starts, ends = [0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), None]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def split_axes(expression: str, columns: list[str]) -> list[str]:
    """At the colons that do not belong to ?:. As in TTree::Draw, x comes last."""
    colons, questions = [], 0
    for token in top_level(expression, columns):
        if token[1] == ":" and questions == 0:
            colons.append(token)
        else:
            questions += (token[1] == "?") - (token[1] == ":")
    return _split_at(expression, colons)


def split_cut(cut: str, columns: list[str]) -> list[str]:
    """Into the conditions that must all hold."""
    marks = list(top_level(cut, columns))
    if any(mark[1] in ("||", "?") for mark in marks):
        return [cut.strip()]
    return _split_at(cut, [mark for mark in marks if mark[1] == "&&"])


def is_product(step: str, columns: list[str]) -> bool:
    marks = {mark[1] for mark in top_level(step, columns)}
    looser = {"?", *(mark for level in BINARY[:-2] for mark in level)}
    return not marks.isdisjoint("*/") and marks.isdisjoint(looser)


class Functions:
    """C++ functions of numbers, and the session's variables, in the form that a term calls."""

    def __init__(self, redefiner: Redefiner) -> None:
        self.redefiner = redefiner
        self.cling = redefiner.cling
        self.addresses: dict[str, int] = {}

    def of_call(self, name: str, n_arguments: int) -> int:
        if n_arguments > MOST_ARGUMENTS:
            raise UnknownSyntaxError
        arguments = ", ".join(f"retort_arguments[{i}]" for i in range(n_arguments))
        return self._address(f"{FUNCTIONS.get(name, name)}({arguments})")

    def of_variable(self, name: str) -> int:
        if name.partition("::")[0] not in self.redefiner.definitions:
            raise UnknownSyntaxError
        return self._address(name)

    def _address(self, expression: str) -> int:
        if expression not in self.addresses:
            self.redefiner.check(expression)
            scope = self.cling.new_scope()
            if not self.cling.attempt(CALLER.format(scope=scope, expression=expression)):
                raise UnknownSyntaxError
            self.addresses[expression] = getattr(self.cling.bridge.root, scope).retort_address()
        return self.addresses[expression]


class Formulas:
    """Of one table. It owns the terms that it makes."""

    def __init__(self, native: Any, table: Table, functions: Functions, n_before: int) -> None:
        """`n_before` entries are in the files before this one."""
        self.native = native
        self.table = table
        self.names = set(table.names)
        self.functions = functions
        self.n_before = n_before
        self.columns: dict[str, Any] = {}
        self.terms: list[Any] = []
        self.tokens: list[str] = []  # the next one last

    def compile(self, what: str, text: str) -> Any:
        self.tokens = [token[1] for token in tokens_of(text, self.table.names)][::-1]
        try:
            term = self._choice()
            self._expect("")
            return term
        except (UnknownSyntaxError, RecursionError):
            return self._left_to_root(what, text)

    def _left_to_root(self, what: str, text: str) -> Any:
        column = self.columns[f" {text}"] = self.table.formula(text) if text.strip() else None
        if column and column.kind >= Kind.INTEGER:
            return self._term("ELEMENT", column=column)
        if column or text in self.names:
            raise RefusedError(f"the {what} {text[:200]!r} is not a number", SYNTAX)
        words = [token[1] for token in tokens_of(text, self.table.names)]
        known = {*self.names, *CONSTANTS, "and", "or", "not"}
        names = [w for w, after in zip(words, [*words[1:], ""], strict=True) if after != "("]
        unknown = [name for name in names if NAME.fullmatch(name) and name not in known]
        remedy = (
            f"for {unknown[0]}, {choose_from(unknown[0], self.table.names)}" if unknown else SYNTAX
        )
        raise RefusedError(f"the {what} {text[:200]!r} cannot be evaluated", remedy)

    def _term(self, operation: str, *operands: Any, column: Any = None, **fields: object) -> Any:
        term = self.native.Term(int(Operation[operation]))
        self.terms.append(term)
        for operand in operands:
            term.add(operand)
        if column:
            term.read(column)
        for name, value in fields.items():
            setattr(term, name, value)
        return term

    def number(self, value: float) -> Any:
        return self._term("NUMBER", number=value)

    def _take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else None

    def _expect(self, wanted: str) -> None:
        if (self.tokens.pop() if self.tokens else "") != wanted:
            raise UnknownSyntaxError

    def _choice(self) -> Any:
        condition = self._binary(0)
        if not self._take("?"):
            return condition
        chosen = self._choice()
        self._expect(":")
        return self._term("CHOICE", condition, chosen, self._choice())

    def _binary(self, level: int) -> Any:
        if level == len(BINARY):
            return self._unary()
        term = self._binary(level + 1)
        middle = None  # of a chain of comparisons, such as 20 < pt < 50
        while mark := self._take(*BINARY[level]):
            operands = [middle or term, self._binary(level + 1)]
            link = self._term(BINARY[level][mark], *operands[:: -1 if mark in (">", ">=") else 1])
            term = self._term("AND", term, link) if middle else link
            middle = operands[1] if mark in ("<", "<=", ">", ">=") else None
        return term

    def _unary(self) -> Any:
        if mark := self._take("-", "+", "!"):
            operation = {"-": "SUBTRACT", "+": "ADD", "!": "EQUAL"}[mark]
            return self._term(operation, self.number(0), self._unary())
        term = self._primary()
        return self._term("POWER", term, self._unary()) if self._take("^", "**") else term

    def _primary(self) -> Any:
        word = self.tokens.pop() if self.tokens else ""
        if word == "(":
            term = self._choice()
            self._expect(")")
            return term
        if re.match(r"\.?\d", word):
            return self.number(
                int(word, 16) if word[1:2] in ("x", "X") else float(word.rstrip("fF"))
            )
        if self._take("("):
            return self._call(word)
        if word in self.names:
            return self._column(word)
        if word in ("Entry$", "LocalEntry$"):
            return self._term("ENTRY", number=self.n_before * (word == "Entry$"))
        if word == "Iteration$":
            return self._term("ITERATION")
        if word in CONSTANTS:
            return self.number(CONSTANTS[word])
        return self._term("CALL", function=self.functions.of_variable(word))

    def _call(self, name: str) -> Any:
        arguments: list[Any] = []
        while not self._take(")"):
            if arguments:
                self._expect(",")
            arguments.append(self._choice())
        owner, _, method = name.rpartition(".")
        if owner in self.names and method == "size" and not arguments:
            return self._term("LENGTH", self._column(owner))
        if name in SPECIAL and SPECIAL[name][1] == len(arguments):
            return self._term(SPECIAL[name][0], *arguments)
        if not re.fullmatch(r"[A-Za-z_][\w:]*", name):
            raise UnknownSyntaxError
        return self._term("CALL", *arguments, function=self.functions.of_call(name, len(arguments)))

    def _column(self, name: str) -> Any:
        if name not in self.columns:
            self.columns[name] = self.table.column(name) if self.table.is_flat(name) else None
        column = self.columns[name]
        if not column or column.kind < Kind.TEXT:
            raise UnknownSyntaxError
        index = []
        if column.is_array and self._take("[") and not self._take("]"):
            index.append(self._choice())
            self._expect("]")
        term = self._term("INDEX" if index else "ELEMENT", *index, column=column)
        if column.kind != Kind.TEXT:
            return term
        mark = self._take("==", "!=")
        if not mark or not self.tokens or not self.tokens[-1].startswith('"'):
            raise UnknownSyntaxError
        term.text = self.tokens.pop()[1:-1]
        return term if mark == "==" else self._term("EQUAL", term, self.number(0))
