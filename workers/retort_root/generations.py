"""C++ that declares things again, once their names have been forgotten (Cling.forget).

Each generation is an inline namespace of its own, which gives its symbols new names and leaves
their spelling alone.
"""

import re
from collections.abc import Container

from .cpp_split import Kind
from .cpp_subject import Part, Role


def types_scope(scope: str) -> str:
    return f"{scope}Types"


def can_be_renamed(part: Part) -> bool:
    return part.role is Role.TYPE and part.piece.text.startswith(("struct", "class", "union"))


def outside(part: Part) -> str:
    is_whole = part.piece.kind is Kind.DIRECTIVE
    undefine = f"#undef {part.name}\n" if part.role is Role.MACRO else ""
    return f"{undefine}{part.piece.located()}\n{'' if is_whole else ';'}\n"


def inside(part: Part, scope: str, renamed: Container[str] = ()) -> str:
    """ROOT keeps one description of a class for each name, and takes no notice of an inline
    namespace. So the `renamed` classes get a plain one too."""
    if not scope or part.piece.kind is Kind.DIRECTIVE:
        return outside(part)
    text = f"{part.piece.located()}\n;"
    if part.name in renamed and can_be_renamed(part):
        inner = types_scope(scope)
        text = f"namespace {inner} {{\n{text}}}\nusing {part.name} = {inner}::{part.name};"
    return f"inline namespace {scope} {{\n{text}\n}}\n"


def carried_over(part: Part, scope: str, old_namespace: str) -> str:
    """A namespace's variables, which keep their places and so their values."""
    blocks = []
    for variable in part.variables:
        path = re.sub(r"(::)?\w+$", "", f"{part.name}::{variable}")
        blocks.append(f"namespace {path} {{ using {old_namespace}::{variable}; }}")
    return f"inline namespace {scope} {{ {' '.join(blocks)} }}\n"
