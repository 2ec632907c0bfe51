"""Just enough of C++'s lexical grammar to tell where the top-level pieces of a cell end."""

import re
from dataclasses import dataclass
from functools import lru_cache

_TOKEN = re.compile(
    r"""
      (?P<comment>   //(?:\\\n|[^\n])* | /\*.*?\*/ )
    | (?P<directive> ^[ \t]*\#(?:\\\n|"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/|[^\n])* )
    | (?P<space>     \n | [^\S\n]+ | \\\n )
    | (?P<literal>   (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"
                   | (?:u8|[uUL])?"(?:\\.|[^"\\\n])*"
                   | (?:u8|[uUL])?'(?:\\.|[^'\\\n])*'
                   | \.?\d(?:[eEpP][+-]|'\w|[\w.])* )
    | (?P<unclosed>  /\* | (?:u8|[uUL])?R"[^\s()\\]{0,16}\( )
    | (?P<name>      \w+ )
    | (?P<mark>      :: | -> | << | [=!<+\-*/%&|^]= | . )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(r"[ \t]*\.[A-Za-z!?@&<>][^\n]*")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class UnbalancedError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass
class Token:
    """A token at the top level. A bracket and all inside it is one, of kind "group"."""

    kind: str
    text: str  # of a group, its opening bracket
    start: int
    end: int
    line: int


def _starts_command(code: str, position: int, tokens: list[Token]) -> bool:
    """A line such as `.L macro.C`, unless it carries on a chain of method calls."""
    at_line_start = position == 0 or code[position - 1] == "\n"
    if not at_line_start or not _COMMAND.match(code, position):
        return False
    if not tokens or tokens[-1].text == ";" or tokens[-1].kind in ("directive", "command"):
        return True
    return tokens[-1].text == "{" and not re.match(r"[ \t]*\.\w+[(<]", code[position:])


def tokenize(code: str) -> list[Token]:
    tokens: list[Token] = []
    unclosed: list[Token] = []
    position, line = 0, 1
    while position < len(code):
        is_command = not unclosed and _starts_command(code, position, tokens)
        match = (_COMMAND if is_command else _TOKEN).match(code, position)
        assert match  # the last alternative takes any character
        token = Token(match.lastgroup or "command", match.group(), position, match.end(), line)
        position, line = token.end, line + token.text.count("\n")
        if token.kind == "unclosed":
            raise UnbalancedError(token.line, f"'{token.text}' is never closed")
        if token.text in _CLOSERS.values():
            if not unclosed or _CLOSERS[unclosed[-1].text] != token.text:
                raise UnbalancedError(token.line, f"'{token.text}' closes no bracket of its kind")
            unclosed.pop().end = token.end
        elif token.kind not in ("comment", "space"):
            if not unclosed:
                tokens.append(token)
            if token.text in _CLOSERS:
                token.kind = "group"
                unclosed.append(token)
    if unclosed:
        raise UnbalancedError(unclosed[-1].line, f"'{unclosed[-1].text}' is never closed")
    return tokens


def without_separators(code: str) -> str:
    """cling takes the apostrophe of 1'000 for the start of a character, and then miscounts
    brackets."""

    def plain(token: re.Match[str]) -> str:
        return token[0].replace("'", "") if token[0][0] in ".0123456789" else token[0]

    return _TOKEN.sub(plain, code) if re.search(r"\w'\w", code) else code


@lru_cache(maxsize=4096)
def bare(code: str) -> str:
    """Without comments, and with nothing in its strings."""

    def blank(token: re.Match[str]) -> str:
        if token.lastgroup == "comment":
            return " "
        return '""' if token.lastgroup == "literal" and token[0][-1] in "\"'" else token[0]

    return _TOKEN.sub(blank, code)
