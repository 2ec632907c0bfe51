"""Which of the session's C++ definitions went into the object that Python is just being given.

cppyy does not tell which function has returned an object. So this reads the expression that Python
is evaluating, and looks up its names, without running any of it.
"""

import ast
import contextlib
import itertools
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType, FrameType, FunctionType
from typing import Any

from .bindings import Namespace
from .cpp_subject import Role, number_type
from .definitions import Definitions
from .imported_names import PROXIES
from .outcome import OWN_DIRECTORY

SOURCES = "_retort_sources"  # in an object's __dict__
MOST_ITEMS = 1000  # of a container; one with more holds data
UNKNOWN = object()
_DECLARATOR = re.compile(r"([\w:]+)(?:<.*>)?\(")


def cpp_name(klass: type) -> str:
    name = getattr(klass, "__cpp_name__", "")  # of a C++ function's type, it is a descriptor
    return name if isinstance(name, str) else ""


@lru_cache(maxsize=1024)
def _is_users(filename: str) -> bool:
    packages = [os.path.dirname(sys.modules[name].__file__ or "") for name in ("ROOT", "cppyy")]
    libraries = [sysconfig.get_path("stdlib"), OWN_DIRECTORY, *packages]
    return not filename.startswith(tuple(directory + os.sep for directory in libraries))


@lru_cache(maxsize=16)
def _expressions(source: str) -> list[ast.expr]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:  # the file has been edited since it was imported
        return []
    return [node for node in nodes if isinstance(node, ast.Call | ast.Attribute | ast.Subscript)]


def _being_evaluated(frame: FrameType) -> list[ast.expr]:
    """All on the present line, where Python cannot tell which."""
    code: Any = frame.f_code
    nodes = _expressions("".join(linecache.getlines(code.co_filename)))
    if hasattr(code, "co_positions"):  # since Python 3.11
        _, line, _, column = next(itertools.islice(code.co_positions(), frame.f_lasti // 2, None))
        if exact := [n for n in nodes if (n.end_lineno, n.end_col_offset) == (line, column)]:
            return exact[-1:]
    return [n for n in nodes if n.lineno <= frame.f_lineno <= (n.end_lineno or 0)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names + code.co_freevars
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_in_users_module(klass: type) -> bool:
    filename = getattr(sys.modules.get(klass.__module__), "__file__", None)
    return isinstance(filename, str) and _is_users(filename)


def _enclosed(function: FunctionType) -> dict[str, object]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    return found


def _attributes(thing: object) -> dict[str, object]:
    try:
        return dict(object.__getattribute__(thing, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def _item(container: object, key: Any) -> object:
    try:
        if isinstance(container, dict):
            return dict.get(container, key, UNKNOWN)
        return container[key] if isinstance(container, list | tuple) else UNKNOWN
    except (LookupError, TypeError):
        return UNKNOWN


class Provenance:
    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self.sources: set[str] = set()
        self.scopes = sys.modules["ROOT"], sys.modules["cppyy"].gbl
        self.variables: dict[str, object] = {}
        self.seen: set[tuple[object, bool]] = set()

    def add_frame(self, frame: FrameType | None) -> None:
        """What the user's innermost code is evaluating."""
        while frame and not _is_users(frame.f_code.co_filename):
            frame = frame.f_back
        if not frame:
            return
        self.variables = {**frame.f_globals, **frame.f_locals}
        nodes = _being_evaluated(frame)
        for node in nodes:
            self._add_node(node, is_called=False)
        if not linecache.getlines(frame.f_code.co_filename):  # as in exec
            self._add_code(frame.f_code, self.variables)

    def add_name(self, name: str, is_called: bool) -> None:
        """A function that is only passed on follows its redefinitions by itself."""
        found = self.definitions.get(name)
        if not found or (found.has_entry_point and not is_called) or self._repeats(name, is_called):
            return
        if found.role is not Role.VARIABLE or not found.has_state:
            self.sources.add(name)
        elif not number_type(found.texts[0]):
            if found.mentions & self.definitions.types:  # an object, whose lambdas may point to it
                self.sources.add(name)
            for used in found.mentions & self.definitions.by_name.keys():
                if found.holds_code_of(self.definitions.get(used), used):
                    self.sources.add(used)
                elif found.uses(used):
                    self.add_name(used, is_called=False)

    def _repeats(self, key: object, is_called: bool) -> bool:
        is_seen = (key, is_called) in self.seen
        self.seen.add((key, is_called))
        return is_seen

    def _member(self, node: ast.AST) -> tuple[object, str] | None:
        """The owner and the name, in `a.b` or `getattr(a, "b")`."""
        match node:
            case ast.Attribute(owner, name):
                return self._value(owner), name
            case ast.Call(ast.Name("getattr"), [owner, key]):
                if isinstance(text := self._value(key), str):
                    return self._value(owner), text
        return None

    def _value(self, node: ast.AST) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.variables.get(name, UNKNOWN)
            case ast.Subscript(container, key):
                return _item(self._value(container), self._value(key))
        member = self._member(node)
        return _attributes(member[0]).get(member[1], UNKNOWN) if member else UNKNOWN

    def _add_node(self, node: ast.AST, is_called: bool) -> None:
        member = self._member(node)
        if member and any(member[0] is scope for scope in self.scopes):
            self.add_name(member[1], is_called)
        elif (value := self._value(node)) is not UNKNOWN:
            self._add_values([value], is_called)
        elif isinstance(node, ast.Call):
            self._add_node(node.func, is_called=True)
            for argument in [*node.args, *node.keywords]:
                self._add_node(argument, is_called=False)
        elif not isinstance(node, ast.JoinedStr):  # whose values are only text
            for child in ast.iter_child_nodes(node):
                self._add_node(child, is_called)
            if member and member[0] is UNKNOWN:  # as in cppyy.gbl.f, or a namespace's f
                self._add_if_function(member[1], is_called)

    def _add_if_function(self, name: str, is_called: bool) -> None:
        if (found := self.definitions.get(name)) and found.role is Role.FUNCTION:
            self.add_name(name, is_called)

    def _add_values(self, values: Iterable[object], is_called: bool) -> None:
        for value in itertools.islice(values, MOST_ITEMS):
            if not (isinstance(value, str | int | float) or self._repeats(id(value), is_called)):
                self._add_value(value, is_called)

    def _add_value(self, value: Any, is_called: bool) -> None:
        kind = value if isinstance(value, type) else type(value)
        if isinstance(value, Namespace):
            self.add_name(vars(value)["_definition"].name, is_called)
        elif kind.__name__ in PROXIES:
            for path in _DECLARATOR.findall(value.__doc__ or ""):
                for name in path.split("::"):
                    self.add_name(name, is_called)
        elif name := cpp_name(kind):
            self.sources.update(vars(value).get(SOURCES, ()))
            self.sources.update(self.definitions.types.intersection(re.findall(r"\w+", name)))
            self.add_name(name.partition("::")[0], is_called=False)
        elif isinstance(value, dict | list | tuple):
            self._add_values(value.values() if isinstance(value, dict) else value, is_called)
        elif isinstance(value, FunctionType):
            self._add_code(value.__code__, value.__globals__ | _enclosed(value))
        elif kind.__module__ == "__main__" or _is_in_users_module(kind):
            self._add_values([*_attributes(value).values(), *vars(kind).values()], is_called)

    def _add_code(self, code: CodeType, variables: dict[str, object]) -> None:
        """All that it may return."""
        for name in _names_in(code) if _is_users(code.co_filename) else ():
            if name in variables:
                self._add_values([variables[name]], is_called=True)
            else:
                self.add_name(name, is_called=True)
