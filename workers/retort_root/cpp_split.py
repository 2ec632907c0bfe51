"""Splits a C++ cell into pieces that cling can take.

cling takes either statements, which it wraps in a function, or declarations at file scope, and
guesses which from how the input begins. A cell may mix them, so it is cut at the top level; only
neighbouring statements stay together.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from .cpp_conditions import DIRECTIVE
from .cpp_tokens import Token, tokenize, without_separators

CONTROL = {"if", "else", "for", "while", "do", "switch", "try", "catch"}
STARTS_STATEMENT = CONTROL | {"return", "throw", "delete", "break", "continue", "goto"}
STARTS_EXPRESSION = {"new", "sizeof", "not"}
STARTS_DEFINITION = {"template", "extern", "inline", "static_assert"}
TYPES = {"struct", "class", "union", "enum"}
AFTER_PARAMETERS = {"{", ";", ":", "=", "->", "const", "noexcept", "requires", "try", "throw", "&"}
WHOLE_MACRO = re.compile(r"ClassImp\w*|R__(LOAD|ADD)_\w+")  # ROOT's, which need no semicolon

# Matches the parameters of `double f(int n);`, and not the arguments of `TH1F h("h", ...);`.
PARAMETERS = re.compile(
    r"\(\s*(\)|(const|void|bool|char|int|long|short|unsigned|float|double|\w+_t)\b(?!\s*[({])"
    r"|[\w:]+(<[^()]*>)?(\s+\w+|\s*[*&]+\s*[,)]|[*&]+\s+\w+|\s+[*&]+\w+))"
)


class Kind(Enum):
    COMMAND = auto()
    DIRECTIVE = auto()
    PROMISE = auto()  # a prototype, or `struct S;`
    FUNCTION = auto()
    TYPE = auto()
    BINDING = auto()  # `auto [a, b] = ...;`
    DEFINITION = auto()  # anything else that belongs at file scope
    STATEMENTS = auto()
    EXPRESSION = auto()


@dataclass
class Piece:
    kind: Kind
    line: int
    column: int  # from 0
    text: str
    names: list[str] = field(default_factory=list)  # the global names that it declares
    origin: str = ""  # the cell or the file
    start: int = 0  # in the origin's text
    parts: list["Piece"] = field(default_factory=list)  # of STATEMENTS, each by itself
    is_conditional: bool = False  # under an #if of a file, and so perhaps never compiled

    def located(self) -> str:
        """For cling, whose errors then give the place that the user knows."""
        origin = self.origin.replace("\\", "\\\\").replace('"', '\\"')
        return f'#line {self.line} "{origin}"\n{" " * self.column}{without_separators(self.text)}'

    def divided(self, after: Callable[["Piece"], bool]) -> Iterator["Piece"]:
        """Statements, in groups that end with each part for which `after` holds."""
        group: list[Piece] = []
        for part in self.parts:
            group.append(part)
            if part is self.parts[-1] or after(part):
                text = self.text[group[0].start - self.start : part.start - self.start] + part.text
                names = [name for member in group for name in member.names]
                yield replace(group[0], text=text, names=names, parts=group)
                group = []

    def find(self, name: str) -> re.Match[str] | None:
        return re.search(rf"\b{name}\b", self.text)


@dataclass
class Declarator:
    """How an item begins, if that is with a type and a name: `const TH1F *h`."""

    name: str
    qualified: bool  # `int Counter::total`
    indirect: bool  # has a * or &, and so might be a product
    rest: list[Token]


def _skip_angles(tokens: list[Token], i: int) -> int:
    """Past the template arguments that open at tokens[i]."""
    depth = 0
    for j in range(i, len(tokens)):
        depth += {"<": 1, ">": -1}.get(tokens[j].text, 0)
        if depth == 0:
            return j + 1
    return len(tokens)


def declarator_of(tokens: list[Token]) -> Declarator | None:
    names: list[list[str]] = []
    indirect = False
    i = 0
    while i < len(tokens):
        token = tokens[i]
        if token.text == "operator":
            after = next((j for j in range(i + 2, len(tokens)) if tokens[j].text == "("), i + 1)
            return Declarator("operator", False, False, tokens[after:])
        if token.kind == "name":
            if not names or tokens[i - 1].text not in ("::", "~"):
                names.append([])
            names[-1].append(token.text)
        elif token.text == "<" and names:
            i = _skip_angles(tokens, i) - 1
        elif token.text in ("*", "&") and names:
            indirect = True
        elif token.text not in ("::", "~") and not (token.text == "[" and i == 0):
            break
        i += 1
    is_constructor = len(names) == 1 and names[0][-2:-1] == names[0][-1:]
    if not is_constructor and len(names) <= 1:
        return None
    if names[0][0] in STARTS_STATEMENT | STARTS_EXPRESSION:
        return None
    return Declarator(names[-1][-1], len(names[-1]) > 1, indirect, tokens[i:])


def past_template(tokens: list[Token]) -> list[Token]:
    while len(tokens) > 1 and tokens[0].text == "template" and tokens[1].text == "<":
        tokens = tokens[_skip_angles(tokens, 1) :]
    return tokens


def function_of(tokens: list[Token]) -> Declarator | None:
    declarator = declarator_of(past_template(tokens))
    if declarator is None:
        return None
    rest = [token.text for token in declarator.rest[:2]]
    return declarator if rest[:1] == ["("] and rest[-1] in AFTER_PARAMETERS else None


def _ends_at_brace(item: list[Token], following: str) -> bool:
    first = item[0].text
    if first in CONTROL or first == "{":
        return True
    if "namespace" in (first, item[1].text) or (first == "extern" and item[-2].kind == "literal"):
        return True
    if function_of(item[2:] if first == "extern" and item[1].kind == "literal" else item):
        initialises_member = any(token.text == ":" for token in item) and item[-2].kind != "group"
        return not initialises_member and following != "catch"
    return [token.kind for token in item] == ["name", "group", "group"]  # MACRO(...) { ... }


def _items(tokens: list[Token]) -> Iterator[list[Token]]:
    item: list[Token] = []
    n_open = 0  # #if blocks that began inside the item
    for i, token in enumerate(tokens):
        if item and (directive := DIRECTIVE.match(token.text)):
            if n_open == 0 and not directive[1].startswith("if"):  # its own branch ends here
                yield item
                item = []
            else:
                n_open += directive[1].startswith("if") - (directive[1] == "endif")
        item.append(token)
        following = tokens[i + 1].text if i + 1 < len(tokens) else ""
        is_line = len(item) == 1 and token.kind in ("directive", "command")
        if len(item) == 2 and token.text == "(" and following != ";":
            is_line = bool(WHOLE_MACRO.fullmatch(item[0].text))
        if is_line or token.text == ";" or (token.text == "{" and _ends_at_brace(item, following)):
            yield item
            item, n_open = [], 0
    if item:
        yield item


def _scope_kind(item: list[Token], code: str) -> Kind | None:
    """The kind of an item that must stand at file scope."""
    body = past_template(item)
    texts = [token.text for token in body]
    declarator = declarator_of(body)
    is_global = declarator and not declarator.qualified and declarator.name != "operator"
    if function := function_of(item):
        if texts[-1] == "{":
            return Kind.FUNCTION if is_global else Kind.DEFINITION
        if PARAMETERS.match(code, function.rest[0].start) and texts[-1] == ";":
            return Kind.PROMISE if is_global else Kind.DEFINITION
    if texts[:1] and texts[0] in TYPES and "=" not in texts:
        if "{" in texts:
            return Kind.TYPE if is_global else Kind.DEFINITION
        if is_global and texts[2:] == [";"]:
            return Kind.PROMISE
    if "[" in texts[:4] and set(texts[: texts.index("[")]) - {"const", "&"} == {"auto"}:
        return Kind.BINDING
    is_member = declarator and declarator.qualified and not declarator.indirect
    return Kind.DEFINITION if item[0].text in STARTS_DEFINITION or is_member else None


def _kind(item: list[Token], code: str) -> Kind:
    first = item[0]
    if first.kind in ("command", "directive"):
        return Kind.COMMAND if first.kind == "command" else Kind.DIRECTIVE
    if first.text in ("namespace", "using", "typedef") or WHOLE_MACRO.fullmatch(first.text):
        return Kind.DEFINITION
    if kind := _scope_kind(item, code):
        return kind
    declarator = declarator_of(item)
    is_product = declarator and declarator.indirect and "=" not in [t.text for t in declarator.rest]
    is_statement = first.text in STARTS_STATEMENT or item[-1].text == ";"
    is_block = item[-1].text == "{" and _ends_at_brace(item, "")
    declares = declarator and not is_product
    return Kind.STATEMENTS if is_statement or is_block or declares else Kind.EXPRESSION


def _names(item: list[Token], kind: Kind, code: str) -> list[str]:
    if kind is Kind.BINDING:
        brackets = next(token for token in item if token.text == "[")
        return re.findall(r"\w+", code[brackets.start : brackets.end])
    declarator = declarator_of(past_template(item))
    if declarator is None or kind in (Kind.DEFINITION, Kind.EXPRESSION):
        return []
    names = [declarator.name]
    for i, token in enumerate(declarator.rest):  # `int a = 1, *b;`
        if token.text == "," and kind is Kind.STATEMENTS:
            names += [t.text for t in declarator.rest[i + 1 : i + 3] if t.kind == "name"][:1]
    return names


def enumerators(piece: Piece) -> list[str]:
    """The names that an unscoped enum makes global."""
    if not re.match(r"enum\b(?!\s+(class|struct)\b)", piece.text):
        return []
    braces = [token for token in tokenize(piece.text) if token.text == "{"]
    inside = tokenize(piece.text[braces[0].start + 1 : braces[0].end - 1]) if braces else []
    firsts = [token for i, token in enumerate(inside) if i == 0 or inside[i - 1].text == ","]
    return [token.text for token in firsts if token.kind == "name"]


def split(code: str, origin: str = "") -> list[Piece]:
    """Raises UnbalancedError if a bracket, comment or raw string is left open."""
    pieces: list[Piece] = []
    for item in _items(tokenize(code)):
        kind, start, end = _kind(item, code), item[0].start, item[-1].end
        column = start - code.rfind("\n", 0, start) - 1
        names = _names(item, kind, code)
        piece = Piece(kind, item[0].line, column, code[start:end], names, origin, start)
        if kind is Kind.STATEMENTS and pieces and pieces[-1].kind is kind:
            pieces[-1].text = code[pieces[-1].start : end]
            pieces[-1].names += names
            pieces[-1].parts.append(piece)
        elif item[0].text != ";":  # as in `void f() {};`
            parts = [piece] if kind is Kind.STATEMENTS else []
            pieces.append(replace(piece, names=list(names), parts=parts))
    return pieces
