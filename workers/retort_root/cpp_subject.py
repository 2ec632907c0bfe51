"""What a piece of C++ defines, and which global names it uses."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache

from .cpp_split import (
    Declarator,
    Kind,
    Piece,
    declarator_of,
    enumerators,
    function_of,
    past_template,
    split,
)
from .cpp_tokens import bare, tokenize

_WORD = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")
_TYPE = re.compile(r"(?:struct|class|union|enum)\s+(?:class\s+|struct\s+)?(\w+)\s*(<)?")
_ALIAS = re.compile(
    r"(?:using|namespace)\s+(\w+)\s*=|typedef\b[^(]*\(\s*\*\s*(\w+)|typedef\b.*?(\w+)[\s\d\[\]]*;$",
    re.DOTALL,
)
_NUMBER = r"bool|char|short|int|long|signed|unsigned|float|double|size_t|u?int\d+_t|U?(?:Bool|Char|Short|Int|Long|Long64|Float|Double)_t"  # noqa: E501
_NUMBERS = re.compile(rf"(?:static\s+)?((?:(?:{_NUMBER})\s+)+)(?=\w+\s*=)")
_KEYWORD = "return|else|new|const|case|delete|throw|do|and|or|not|sizeof|namespace|public"
_A_TYPE = rf"(?!(?:{_KEYWORD})\b)[A-Za-z_][\w:]*(?:<[\w:,*<> ]*(?<! )>)?"
_A_POINTER = rf"\b(?:const\s+{_A_TYPE}|auto|{_NUMBER}|T[A-Z]\w+)\s*[*&]+\s*"
_LAMBDA = re.compile(r"(?:^|[=(,{]|return)\s*\[[^\]]*\]\s*[({<]")
_PLAIN_LAMBDA = re.compile(r"(?:(?:const|constexpr|static|inline)\s+)*auto\s+\w+\s*=\s*\[[&=]?\]")


class Role(Enum):
    FUNCTION = auto()
    TYPE = auto()
    ALIAS = auto()
    NAMESPACE = auto()
    VARIABLE = auto()
    MACRO = auto()
    MEMBER = auto()  # of a type or a namespace, and defined outside it
    OTHER = auto()


@dataclass(eq=False)
class Part:
    """A piece, as one of those that go under a global name."""

    piece: Piece
    role: Role
    name: str = ""
    key: str = ""  # a later part with the same one takes its place
    exact_key: str = ""  # within one cell or file, only this does
    also: list[str] = field(default_factory=list)  # further global names, such as enumerators
    scope: str = ""  # of a prototype, the inline namespace in which it was declared
    variables: list[str] = field(default_factory=list)  # in a namespace: an::cut, without the an
    inner_role: Role = Role.OTHER  # of a namespace's member

    @property
    def text(self) -> str:
        """The same wherever it stands."""
        is_wrapped = self.role is Role.NAMESPACE
        return re.sub(r"#line .*\n *", "", self.piece.text) if is_wrapped else self.piece.text

    @property
    def is_promise(self) -> bool:
        return self.piece.kind is Kind.PROMISE

    @property
    def head(self) -> str:
        """All that its users need to compile: a function's signature, a variable's type."""
        text = bare(self.text)
        marks = (
            "{" if self.role is Role.FUNCTION else "=({;" if self.role is Role.VARIABLE else "\0"
        )
        return " ".join(re.split(f"[{marks}]", text)[0].split())


@lru_cache(maxsize=4096)
def mentions(code: str) -> frozenset[str]:
    return frozenset(_WORD.findall(bare(code)))


def _scope_around(code: str, position: int) -> range:
    """Of what is declared there: its braces, or its parentheses and the body that follows them."""
    opened: list[int] = []
    for mark in re.finditer(r"[(){}]", code[:position]):
        opened = [*opened, mark.start()] if mark[0] in "({" else opened[:-1]
    if not opened:
        return range(0)
    depth = 0
    for mark in re.compile(r"[(){};]").finditer(code, opened[-1]):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth < 0 or (depth == 0 and mark[0] in "};"):
            return range(opened[-1], mark.start())
    return range(opened[-1], len(code))


def uses(code: str, name: str) -> bool:
    """As a global, and not only as a parameter, a member or a variable of its own."""
    if name not in mentions(code):
        return False
    code = bare(code)
    # Where a statement or a list begins, `a * b` may still be a product.
    declared = (
        rf"(?:\b{_A_TYPE}(?<!:)\s+|{_A_POINTER})(?={name}\s*[,)=;:({{\[])"
        rf"|[;{{}}]\s*{_A_TYPE}\s*[*&]+\s*(?={name}\s*(?:;|=[^=]))"
    )
    scopes = [_scope_around(code, found.end()) for found in re.finditer(declared, code)]
    places = [word.start() for word in _WORD.finditer(code) if word[0] == name]
    return any(
        re.search(r"(?<![\w>])::$", code[:place]) or all(place not in scope for scope in scopes)
        for place in places
    )


def number_type(declaration: str) -> str | None:
    """That of `double a = 1, b = 2;`: of plain numbers that can be assigned to, and have values."""
    found = _NUMBERS.match(declaration)
    if not found or has_lambda(declaration):
        return None
    tokens = tokenize(declaration)
    later = [tokens[i + 1 : i + 3] for i, token in enumerate(tokens) if token.text == ","]
    is_plain = all([token.text for token in pair[1:]] == ["="] for pair in later)
    return " ".join(found[1].split()) if is_plain else None


def without_type(declaration: str) -> str:
    """Of numbers, as an assignment in which each word keeps its place."""
    return _NUMBERS.sub(lambda found: re.sub(r"\S", " ", found[0]), declaration, count=1)


def has_lambda(code: str) -> bool:
    return bool(_LAMBDA.search(bare(code)))


def is_plain_lambda(code: str) -> bool:
    """`auto f = [](...) {...};`, which can be run again and nothing else happens."""
    opening = "[" in code and _PLAIN_LAMBDA.match(bare(code))
    return bool(opening) and [token.text for token in tokenize(code)][-2:] == ["{", ";"]


def _parameter_type(parameter: str) -> str:
    words = re.findall(r"\w+|\S", parameter.partition("=")[0])
    named = [i for i, word in enumerate(words) if word.isidentifier() and word != "const"]
    last = named[-1] if len(named) > 1 else 0
    is_name = last and words[last - 1] != ":" and ">" not in words[last:]
    if is_name and not re.fullmatch(_NUMBER, words[last]):
        del words[last]
    return " ".join(words)


def _signature(text: str, function: Declarator | None) -> tuple[str, str]:
    """Roughly and exactly. Roughly, all numbers are one type, and a reference is its value."""
    if function is None:
        return "", ""
    inside = bare(text[function.rest[0].start + 1 : function.rest[0].end - 1])
    parameters, depth, start = [], 0, 0
    for mark in re.finditer(r"[<({>)},]|$", inside):
        depth += bool(mark[0]) * ((mark[0] in "<({") - (mark[0] in ">)}"))
        if (mark[0] == "," and depth <= 0) or not mark[0]:
            parameters.append(_parameter_type(inside[start : mark.start()]))
            start = mark.end()
    exact = ",".join(parameters).removesuffix("void")
    exact += " const" * any(token.text == "const" for token in function.rest[1:2])
    rough = re.sub(r"\b(?:std|ROOT|VecOps) : : |\bconst\b|&", "", exact)
    rough = re.sub(rf"(?:\b(?:{_NUMBER})\b *)+", "N", re.sub(r"\bRVec[A-Z]+\b", "RVec<N>", rough))
    return rough.replace(" ", ""), exact


def _namespace_parts(piece: Piece, path: str) -> Iterator[Part]:
    """Each member in a block of its own, so that a later cell can replace one."""
    braces = tokenize(piece.text)[-1]
    name, _, inner_path = path.partition("::")
    line = piece.line + piece.text.count("\n", 0, braces.start) - 1
    members = split(piece.text[braces.start + 1 : braces.end - 1], piece.origin)
    if any(member.kind is Kind.DIRECTIVE for member in members):
        key = " ".join(sorted({name for member in members for name in member.names}))
        yield Part(piece, Role.NAMESPACE, name, key, key)
        return
    for member in members:
        for inner in parts_of(replace(member, line=member.line + line), ()):
            text = f"namespace {path} {{\n{inner.piece.located()}\n}}"
            prefix = f"{inner_path}::" * bool(inner_path)
            is_variable = inner.role is Role.VARIABLE and not has_lambda(inner.piece.text)
            own = [inner.name, *inner.also] if is_variable else []
            own += [f"{inner.name}::{variable}" for variable in inner.variables]
            ending = (
                "::" if inner.role is Role.NAMESPACE else " promise " if inner.is_promise else " "
            )
            subject = f"{prefix}{inner.name}{ending}"
            yield Part(
                replace(piece, text=text),
                Role.NAMESPACE,
                name,
                subject + inner.key,
                subject + inner.exact_key,
                variables=[prefix + variable for variable in own],
                inner_role=inner.inner_role if inner.role is Role.NAMESPACE else inner.role,
            )


def _definition(piece: Piece, types: Container[str]) -> Part:
    tokens = past_template(tokenize(piece.text))
    text = bare(piece.text[tokens[0].start :]) if tokens else ""
    if alias := _ALIAS.match(text):
        return Part(piece, Role.ALIAS, alias[alias.lastindex or 0])
    if names := enumerators(piece):
        return Part(piece, Role.TYPE, names[0], also=names[1:])
    head = re.split(r"[({=;]", re.sub(r"operator\s*(\(\)|[^\w\s(]+)", "operator", text))[0]
    subject = " ".join(re.findall(r"[~\w]+|\S", text[: text.find("(", len(head))]))
    rough, exact = _signature(piece.text, function_of(tokens))
    owner = re.search(r"(\w+)(?:<[^:]*>)?(?:\s*::\s*~?\w+)+[\s\d\[\]]*$", head)
    if owner and not text.startswith("using"):
        member = subject[subject.find("operator") :] if "operator" in head else owner[0].strip()
        return Part(piece, Role.MEMBER, owner[1], member + rough, member + exact)
    if "operator" in head:
        key = subject[subject.find("operator") :] + exact
        operand = next((word for word in _WORD.findall(exact) if word in types), "")
        return Part(piece, Role.MEMBER if operand else Role.OTHER, operand, key, key)
    declarator = declarator_of(tokens)
    if declarator and text.startswith("inline") and not function_of(tokens):
        return Part(piece, Role.VARIABLE, declarator.name)
    return Part(piece, Role.OTHER, key=piece.text, exact_key=piece.text)


def _type_or_function(piece: Piece) -> Part:
    tokens = past_template(tokenize(piece.text))
    function = function_of(tokens)
    if not function and (found := _TYPE.match(bare(piece.text[tokens[0].start :]))):
        if found[2]:  # a specialisation
            key = bare(piece.text).partition("{")[0]
            return Part(piece, Role.MEMBER, found[1], key, key)
        braces = next((i for i, token in enumerate(tokens) if token.text == "{"), len(tokens))
        objects = [token.text for token in tokens[braces:] if token.kind == "name"]
        return Part(piece, Role.TYPE, found[1], also=enumerators(piece) + objects)
    return Part(piece, Role.FUNCTION, piece.names[0], *_signature(piece.text, function))


def parts_of(piece: Piece, types: Container[str]) -> list[Part]:
    """`types` are the session's own, to which an operator may belong."""
    if piece.kind is Kind.STATEMENTS:
        return [
            Part(
                replace(part, line=part.line + piece.line - piece.parts[0].line),
                Role.VARIABLE if part.names else Role.OTHER,
                "".join(part.names[:1]),
                also=part.names[1:],
            )
            for part in piece.parts
        ]
    if piece.kind in (Kind.FUNCTION, Kind.TYPE, Kind.PROMISE):
        return [_type_or_function(piece)]
    if macro := re.match(r"\s*#\s*define\s+(\w+)", piece.text):
        return [Part(piece, Role.MACRO, macro[1])]
    if piece.kind is not Kind.DEFINITION:
        return [Part(piece, Role.OTHER)]
    if space := re.match(r"namespace\s*([\w:]*)\s*\{", bare(piece.text)):
        if space[1]:
            return list(_namespace_parts(piece, space[1])) or [Part(piece, Role.OTHER)]
        names = [name for p in _namespace_parts(piece, "x") if (name := p.key.split(" ")[0])]
        return [Part(piece, Role.OTHER, also=names)]
    return [_definition(piece, types)]
