"""C++ objects in Python's hands that keep code to run later: frames, lazy results and functions.

They cannot be made again, so each remembers the definitions that went into it, and refuses to be
used once one of those has changed.
"""

import contextlib
import re
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any, TypeVar

from .definitions import Definitions
from .provenance import SOURCES, Provenance, cpp_name

REFUSAL = "_retort_refusal"  # in an object's __dict__
ANY_NODE = "RNode &"  # a source of each RNode, for a function may assign to one that it is passed
OPERATORS = ("__call__", "__getitem__", "__iter__", "__len__")  # which bypass __getattribute__
_LIFELINE = re.compile(r"__(lifeline|ll)")
_HOLDER = re.compile(r"\b(?:RInterface|RNode|RResult(?:Ptr|Map|Handle)|function(?=<)|TF[123])\b")
_ASSIGNS_TO_NODE = re.compile(r"RNode\s*&\s*(\w+)\b.*\b\1\s*=[^=]", re.DOTALL)

Thing = TypeVar("Thing")


class HeldCode:
    def __init__(self, root: Any, definitions: Definitions) -> None:
        self.root = root
        self.definitions = definitions
        self.objects: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self.retired: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        # An older cppyy skips the global pythonizers in a namespace that has its own.
        for scope in "", "std", "ROOT::RDF":
            sys.modules["cppyy"].py.add_pythonization(self._pythonize, scope)

    def note(self, thing: Thing, variable: str) -> Thing:
        """It is the value of a C++ variable."""
        if self._is_holder(cpp_name(type(thing))):
            provenance = Provenance(self.definitions)
            provenance.add_name(variable.partition("::")[0], is_called=False)
            self._track(thing, provenance.sources)
        return thing

    def retire(self, changed: Iterable[str]) -> None:
        """`changed` has the names whose code is out of date, those that the user edited first."""
        causes = {}  # each source, with the name to blame
        for name in changed:
            causes[name] = name
            found = self.definitions.get(name)
            if found and any(map(_ASSIGNS_TO_NODE.search, found.texts)):
                causes[ANY_NODE] = name
        refused = []  # together at the end, for one may be an element of another
        for key, thing in list(self.objects.items()):
            if cause := next((causes[n] for n in causes if n in vars(thing)[SOURCES]), None):
                del self.objects[key]
                if not (self._is_alive(thing) and self._is_finished(thing)):
                    refused.append((thing, cause))
        for thing, cause in refused:
            self._refuse(thing, cause)

    def refusals(self, code: str, variables: Mapping[str, object]) -> list[str]:
        """For a cell that has failed. cppyy only says of such an argument that it does not fit."""
        named = {name: variables.get(name) for name in re.findall(r"\w+", code)}
        return [
            f"'{name}': {vars(value)[REFUSAL]}"
            for name, value in named.items()
            if id(value) in self.retired
        ]

    def _is_holder(self, name: str) -> bool:
        """Is it the name of such a class, of a container of them, or of a class with one in it?"""
        own = [found for word in re.findall(r"\w+", name) if (found := self.definitions.get(word))]
        texts = [
            text for found in own if found.name in self.definitions.types for text in found.texts
        ]
        return any(map(_HOLDER.search, [name, *texts]))

    def _pythonize(self, klass: Any, _name: str) -> None:
        """cppyy makes each of its objects with __new__, also those that C++ returns."""
        allocate = klass.__new__
        is_inherited = isinstance(allocate, FunctionType)
        if is_inherited or not self._is_holder(cpp_name(klass)):
            return

        def allocate_and_track(cls: type, *_: object, **__: object) -> object:
            thing, provenance = allocate(cls), Provenance(self.definitions)
            provenance.add_frame(sys._getframe(0))
            self._track(thing, provenance.sources)
            return thing

        klass.__new__ = staticmethod(allocate_and_track)

    def _track(self, thing: object, sources: set[str]) -> None:
        own = {ANY_NODE} if "RNodeBase" in cpp_name(type(thing)) else set()
        if sources or own or id(thing) in self.objects:
            vars(thing)[SOURCES] = sources | own | self.definitions.called_from(sources)
            self.objects[id(thing)] = thing

    def _is_alive(self, thing: Any) -> bool:
        """For certain. PyROOT hears of a TObject's end, and keeps the owner of a member alive."""
        has_owner = thing.__python_owns__ or any(map(_LIFELINE.match, vars(thing)))
        is_followed = has_owner or isinstance(thing, self.root.TObject)
        return is_followed and bool(self.root.addressof(thing))

    def _is_finished(self, thing: Any) -> bool:
        """Has it no code left to run? A formula has, and follows its redefinitions by itself."""
        name = cpp_name(type(thing))
        if name.startswith(("ROOT::RDF::RResultPtr", "ROOT::RDF::RResultHandle")):
            return bool(thing.IsReady())
        if re.fullmatch("TF[123]", name):
            return bool(thing.GetFormula())
        parts = [part for part in _parts(thing) if self._is_holder(cpp_name(type(part)))]
        return bool(parts) and all(map(self._is_finished, parts))

    def _refuse(self, thing: Any, cause: str) -> None:
        vars(thing)[REFUSAL] = (
            f"this was made with the old definition of '{cause}', and cannot be brought up to "
            "date; recover: run the code that made it again"
        )
        self.retired[id(thing)] = thing
        if isinstance(thing, self.root.TObject):  # a pad or a histogram may point to it
            self.root.SetOwnership(thing, False)
        thing.__destruct__()  # so that it cannot be passed to C++, and its actions are unbooked
        _guard(type(thing))


def _parts(thing: Any) -> Iterator[object]:
    """The elements of a container, or the public members of an object."""
    with contextlib.suppress(Exception):  # of a type that cppyy cannot convert
        if re.match(r"(std::)?(vector|array|list|deque|(unordered_)?map)<", cpp_name(type(thing))):
            yield from thing
        for name, member in vars(type(thing)).items():
            if type(member).__name__ == "CPPDataMember":
                yield getattr(thing, name)


def _guard(klass: Any) -> None:
    """Makes the class's methods raise for an object that has been refused."""
    if "_retort_is_guarded" in vars(klass):
        return
    look_up = klass.__getattribute__

    def check(thing: object) -> None:
        if refusal := look_up(thing, "__dict__").get(REFUSAL):
            raise RuntimeError(refusal)

    def checked_look_up(thing: object, name: str) -> object:
        if not name.startswith("__"):
            check(thing)
        return look_up(thing, name)

    def checked(method: Any) -> Callable[..., object]:
        def call(thing: object, *arguments: object, **keywords: object) -> object:
            check(thing)
            return method.__get__(thing, klass)(*arguments, **keywords)

        return call

    if re.match("(std::)?vector<", cpp_name(klass)):  # whose own iterator loses the exception
        klass.__iter__ = lambda vector: (vector[i] for i in range(len(vector)))
    for name in OPERATORS:
        if method := next((vars(c)[name] for c in klass.__mro__ if name in vars(c)), None):
            setattr(klass, name, checked(method))
    klass.__getattribute__ = checked_look_up
    klass._retort_is_guarded = True
