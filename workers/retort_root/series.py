"""One histogram's worth of root_histogram's work: an expression, a cut and a weight, over files."""

import glob
import os
from typing import Any

from . import files, progress
from .bridge import Bridge
from .formula import Formulas, Functions, is_product, split_axes, split_cut, top_level
from .listing import Request, Row, choose_from
from .outcome import RefusedError
from .summaries import rounded
from .tables import Table, open_table

MOST_STEPS_LISTED = 30


def _expanded(pattern: str) -> list[str]:
    path = os.path.expanduser(pattern)
    if "://" in path or os.path.lexists(path) or glob.escape(path) == path:
        return [pattern]
    if found := sorted(glob.glob(path, recursive=True)):
        return found
    raise RefusedError(
        f"no file matches {pattern}", f"check it; a relative path starts from {os.getcwd()}"
    )


def paths_of(request: Request) -> list[str]:
    """Each file once, however many patterns match it."""
    if ("path" in request) == bool(request.get("paths")):
        raise RefusedError("the files must be named once", "give either `path` or `paths`")
    found = [
        path for given in request.get("paths") or [request["path"]] for path in _expanded(given)
    ]
    return list(
        {path if "://" in path else os.path.realpath(path): path for path in found}.values()
    )


def _table_name(root: Any, file: Any, path: str, name: str | None) -> str:
    if name and files.is_table(root, files.find_key(file, name)):
        return name
    tables = [found for found, key in files.keys_of(file).items() if files.is_table(root, key)]
    if not name and len(tables) == 1:
        return tables[0]
    problem = f"{name!r} is no" if name else f"{path} does not hold exactly one"
    remedy = choose_from(name or "", tables) if tables else "see what it holds with root_inspect"
    raise RefusedError(f"{problem} TTree or RNTuple", remedy)


class Series:
    def __init__(self, bridge: Bridge, functions: Functions, request: Request) -> None:
        self.bridge = bridge
        bridge.declare("columns.h")
        self.native = bridge.declare("selection.h").RetortTables
        self.functions = functions
        self.request = request
        self.paths = paths_of(request)
        self.tree: str | None = request.get("tree")
        self.axes: list[str] = []  # x last
        self.steps: list[str] = []
        self.n_passed: list[int] = []
        self.weight_passed: list[float] = []
        self.is_cut_on_elements = False  # though there is one value for each entry
        self.n_tree_weights = 1  # the power of a TTree's own weight
        self.filler: Any = None
        self.histogram: Any = None

    def scan(self) -> None:
        """Goes through all entries, into the histogram if there is one by now."""
        self.n_passed, self.filler = [], None
        for i, path in enumerate(self.paths):
            with files.opened(self.bridge.root, path) as file:
                try:
                    self.tree = _table_name(self.bridge.root, file, path, self.tree)
                    what = f"{os.path.basename(path)} (file {i + 1} of {len(self.paths)})"
                    if len(self.paths) > 1:
                        progress.report(what)
                    self._scan_table(open_table(self.bridge, file, self.tree), what)
                except RefusedError as error:
                    error.args = (f"in {path}, {error}",) if len(self.paths) > 1 else error.args
                    raise
        if not self.n_passed[0]:
            raise RefusedError(f"{self.tree} has no entries", "choose another")

    def read_axes(self) -> None:
        """Only a file can tell which colons belong to the names of columns."""
        expression, names = self.request["expression"], []
        if ":" in expression.replace("::", ""):
            with files.opened(self.bridge.root, self.paths[0]) as file:
                name = _table_name(self.bridge.root, file, self.paths[0], self.tree)
                names = open_table(self.bridge, file, name).names
        self.axes = split_axes(expression, names)
        if len(self.axes) > 2 or any(mark[1] == ">>" for mark in top_level(expression, names)):
            raise RefusedError("the expression must be x or y:x", "use a cell for anything more")

    def _scan_table(self, table: Table, what: str) -> None:
        request = self.request
        table.begin_pass()
        formulas = Formulas(self.native, table, self.functions, sum(self.n_passed[:1]))
        *y, x = (formulas.compile("expression", axis) for axis in self.axes)
        self.steps = split_cut(request["cut"], table.names) if "cut" in request else []
        steps = [formulas.compile("cut", step) for step in self.steps]
        weight = request.get("weight", "1")
        weight = (
            weight if table.weight == 1 else f"({weight}) * {table.weight**self.n_tree_weights!r}"
        )
        factor = formulas.compile("weight", weight)
        selection = self.native.Selection(x, y[0] if y else formulas.number(0), factor)
        for step in steps:
            selection.add(step)
        is_by_element = any(term.arrays.size() for term in (x, *y))
        self.is_cut_on_elements = not is_by_element and any(step.arrays.size() for step in steps)
        if factor.arrays.size() and not is_by_element:
            raise RefusedError(
                "the weight is an array, and the expression has one value for each entry",
                "reduce the weight with an index or Sum$(), or histogram an array",
            )
        if not self.filler:
            self.filler = self.native.Filler(bool(y), weight != "1" or len(self.paths) > 1)
            if self.histogram:
                self.filler.fill(self.histogram)
        for first, last in progress.chunks(table.entries, what):
            selection.scan(first, last, self.filler)
            self._check(selection, table)
        self._count(selection, "weight" in request and not factor.arrays.size())

    def _check(self, selection: Any, table: Table) -> None:
        if selection.place.lengths_differ:
            raise RefusedError(
                f"arrays of different lengths are combined in entry {selection.place.entry - 1}",
                "reduce those of another collection to one number, as in Any$(Muon_pt>20), or "
                "Muon_pt[0] for the first",
            )
        weighted = [step for step in self.steps if is_product(step, table.names)]
        weighted += self.steps if len(self.steps) == 1 and selection.has_fractions else []
        if weighted and selection.has_other_numbers:
            raise RefusedError(
                f"the cut {weighted[0][:200]!r} has values other than 0 and 1, as a weight has",
                "give the factor as `weight` and the condition as `cut`; or end the cut in != 0",
            )

    def _count(self, selection: Any, has_weights: bool) -> None:
        """`has_weights` if each entry has one."""
        if not self.n_passed:
            self.n_passed = [0] * (len(self.steps) + 1)
            self.weight_passed = [0.0] * len(self.n_passed) * has_weights
        self.n_passed = [a + b for a, b in zip(self.n_passed, selection.n_passed, strict=True)]
        self.weight_passed = [a + b for a, b in zip(self.weight_passed, selection.weight_passed)]  # noqa: B905

    def cut_flow(self) -> list[Row]:
        rows: list[Row] = [
            {"cut": step[:80], "entries": n}
            for step, n in zip(["none", *self.steps], self.n_passed, strict=True)
        ]
        for row, weight in zip(rows, self.weight_passed):  # noqa: B905
            row["sum_of_weights"] = rounded(weight)
        return rows[: MOST_STEPS_LISTED - 1] + rows[MOST_STEPS_LISTED - 1 :][-1:]

    def has_same_values_as(self, other: "Series") -> bool:
        """Before the cuts."""
        own, others = ((s.paths, s.tree, "".join(s.axes[0].split())) for s in (self, other))
        return own == others

    def selects_from(self, other: "Series") -> bool:
        """Can it be told from the cuts that its entries are some of the other's?"""
        own, others = ({"".join(step.split()) for step in s.steps} for s in (self, other))
        is_weighted_alike = self.request.get("weight") == other.request.get("weight")
        return self.has_same_values_as(other) and is_weighted_alike and others <= own

    def covariance_with(self, other: "Series") -> Any:
        """For each bin, the sum of the products of both weights, over the values that both have."""
        cuts = [[f"({step})" for step in series.steps] for series in (self, other)]
        if self.is_cut_on_elements and other.is_cut_on_elements:  # which need not be the same ones
            cuts[1] = [f"Any$({' && '.join(cuts[1])})"]
        request = {name: value for name, value in self.request.items() if name != "cut"}
        request |= {"cut": " && ".join(cuts[0] + cuts[1])} if any(cuts) else {}
        request["weight"] = "*".join(f"({s.request.get('weight', 1)})" for s in (self, other))
        both = Series(self.bridge, self.functions, request)
        both.axes, both.n_tree_weights = self.axes, 2
        with self.bridge.root.TDirectory.TContext(self.bridge.root.nullptr):
            both.histogram = type(self.histogram)(self.histogram)
        both.histogram.Reset()
        both.scan()
        return both.histogram
