"""Keeps what Python draws alive for as long as it is on a canvas, and the newest canvases too.

A pad only points to what is drawn on it. When Python frees a temporary, or a variable local to a
function, ROOT quietly takes the object off the pad.
"""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

# Methods by which an object comes to point to others that it will draw.
COLLECTORS = {"THStack": "Add", "TMultiGraph": "Add", "TLegend": "AddEntry"}
# An RResultPtr owns the object that these hand out.
RESULT_ACCESSORS = ("GetValue", "GetPtr", "__deref__", "__follow__")
FEWEST_TO_PRUNE = 256
MOST_CANVASES = 20  # a loop may make thousands, and count on Python to free them

Hook = Callable[[Any, tuple[object, ...]], None]


class Drawn:
    def __init__(self, root: Any, native: Callable[[], Any]) -> None:
        """`native` gives the scope of gallery.h."""
        self.root = root
        self.native = native
        self.objects: dict[int, Any] = {}  # by address
        self.canvases: dict[int, Any] = {}  # the same, oldest first
        self.prune_at = FEWEST_TO_PRUNE
        cppyy = sys.modules["cppyy"]
        for name, klass in list(vars(cppyy.gbl).items()):
            if isinstance(klass, type):
                self._pythonize(klass, name)
        cppyy.py.add_pythonization(self._pythonize)
        cppyy.py.add_pythonization(self._pythonize_result, "ROOT::RDF")

    def prune(self) -> None:
        if not (self.objects or self.canvases):
            return
        shown = set(self.native().addresses())
        for address in self.objects.keys() - shown:
            self._release(self.objects, address)
        self._forget_deleted()
        self.prune_at = max(FEWEST_TO_PRUNE, 2 * len(self.objects))

    def _forget_deleted(self) -> None:
        """PyROOT does not notice when C++ deletes an object, and would delete it again."""
        while address := self.native().take_deleted():
            for kept in self.objects, self.canvases:
                if address in kept:
                    with contextlib.suppress(TypeError):  # an older PyROOT has made it None
                        self.root.SetOwnership(kept[address], False)
                    del kept[address]

    def _release(self, kept: dict[int, Any], address: int) -> None:
        self._forget_deleted()  # each time, for freeing one object may delete others
        kept.pop(address, None)

    def _keep(self, kept: dict[int, Any], thing: Any) -> None:
        self._forget_deleted()
        kept[self.native().watch(thing)] = thing

    def _keep_drawn(self, thing: Any, _arguments: tuple[object, ...]) -> None:
        self._keep(self.objects, thing)
        if len(self.objects) > self.prune_at:  # a loop may draw thousands, one over the other
            self.prune()

    def _make_way(self, _canvas: Any, arguments: tuple[object, ...]) -> None:
        """Or ROOT would warn of a namesake that is only there because it is kept."""
        if self.canvases and arguments and isinstance(arguments[0], str):
            self._forget_deleted()
            namesakes = [at for at, c in self.canvases.items() if c.GetName() == arguments[0]]
            for address in namesakes:
                if sys.getrefcount(self.canvases[address]) <= 2:  # ours and the argument
                    self._release(self.canvases, address)

    def _keep_canvas(self, canvas: Any, _arguments: tuple[object, ...]) -> None:
        self._keep(self.canvases, canvas)
        if len(self.canvases) > MOST_CANVASES:
            self._release(self.canvases, next(iter(self.canvases)))

    def _pythonize(self, klass: Any, name: str) -> None:
        is_drawable = "Draw" in vars(klass) and issubclass(klass, self.root.TObject)
        if is_drawable and not hasattr(klass, "cd"):  # a pad belongs to its mother
            _surround(klass, "Draw", None, self._keep_drawn)
        if name in COLLECTORS:
            _surround(klass, COLLECTORS[name], None, _hold_arguments)
        if name == "TCanvas":
            _surround(klass, "__init__", self._make_way, self._keep_canvas)

    def _pythonize_result(self, klass: Any, name: str) -> None:
        if name.startswith("RResultPtr<T"):
            for accessor in filter(vars(klass).__contains__, RESULT_ACCESSORS):
                if hasattr(method := vars(klass)[accessor], "__set_lifeline__"):
                    method.__set_lifeline__ = True


def _hold_arguments(collector: Any, arguments: tuple[object, ...]) -> None:
    vars(collector).setdefault("_retort_members", []).extend(arguments[:1])


def _surround(klass: Any, name: str, before: Hook | None, after: Hook) -> None:
    method = getattr(klass, name)

    def surrounded(self: Any, *arguments: object, **keywords: object) -> object:
        if before:
            before(self, arguments)
        result = method(self, *arguments, **keywords)
        after(self, arguments)
        return result

    setattr(klass, name, surrounded)
