"""Python's global variables that stand for C++ code, as after `from ROOT import f`. cppyy's objects
cannot be sent to a new definition, so the variables are given new ones."""

import sys
from typing import Any, NoReturn

# cppyy makes another of these at each look-up, and they compare equal.
PROXIES = ("CPPOverload", "TemplateProxy")


class ImportedNames:
    def __init__(self, root: Any, scope: Any) -> None:
        """`scope` is cppyy's global one, which remembers what each name first meant."""
        self.root = root
        self.scope = scope
        self.handed_out: dict[str, object] = {}  # the last under each redefined C++ name
        self.outdated: dict[str, str] = {}  # variables, each with its C++ name

    def hand_out(self, name: str, thing: object) -> object:
        self.handed_out[name] = thing
        return thing

    def outdate(self, name: str) -> None:
        old = self.handed_out.pop(name, vars(self.scope).get(name))
        if not (callable(old) or type(old).__name__ == "Namespace"):
            return
        is_proxy = type(old).__name__ in PROXIES
        for variable, value in vars(sys.modules["__main__"]).items():
            if value is old or (is_proxy and type(value) is type(old) and value == old):
                self.outdated[variable] = name

    def update(self) -> None:
        while self.outdated:
            variable, name = self.outdated.popitem()
            vars(sys.modules["__main__"])[variable] = self._newest(name)

    def _newest(self, name: str) -> object:
        try:
            return getattr(self.root, name)
        except (NameError, RuntimeError, TypeError) as error:
            problem = str(error)

        def refuse(*_: object, **__: object) -> NoReturn:
            raise RuntimeError(problem)

        is_refusing = name in self.handed_out  # for another variable already
        return self.handed_out[name] if is_refusing else self.hand_out(name, refuse)
