"""Random edits, errors, crashes, undos and reloads in one session, against a fresh ROOT.

After each, a probe in C++ or Python must print what plain ROOT prints when it is given only the
newest definitions. That ROOT is a fork of one that has seen none of them.
"""

import json
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from root_server import root_server

Call = Callable[..., dict[str, Any]]
State = dict[str, str]  # the newest source of each name

SEED = 1
# An undo replays all that came before it, and so takes as long as dozens of the others.
STEPS = {"edit": 96, "error": 34, "reload": 32, "crash": 24, "exception": 8, "undo": 6}
# Each uses only those before it. @ stands for a number.
FORMS = {
    "STEP": ["#define STEP @"],
    "cut": ["double cut = @;", "float cut = @.5;", "const double cut = @;", "int cut = @;"],
    "scale": [
        "double scale(double x) { return x * @ / 16; }",
        "double scale(double x) { return x + cut - @; }",
        "inline double scale(double x) { return x + STEP * @; }",
    ],
    "bump": [
        "template <class T> T bump(T x) { return x + @; }",
        "template <class T> T bump(T x) { return scale(x) - @; }",
    ],
    "Shape": [
        "struct Shape { double at(double x) const { return bump(x) + @; } };",
        "struct Shape { double top = @; double at(double x) const { return top + x + cut; } };",
    ],
    "tight": [
        "namespace tight { double edge() { return @; } }",
        "namespace tight { double edge() { return cut + @; } }",
    ],
    "shift": ["auto shift = [](double x) { return x + tight::edge() - @; };"],
    "loaded": [
        "double loaded(double x) { return x + @; }",
        "double helper() { return @; }\ndouble loaded(double x) { return scale(x) + helper(); }",
    ],
    "compiled": ["double compiled(double x) { return x * @; }"],
    "total": [
        "double total(double x) { return Shape().at(x) + shift(x) + loaded(x) + compiled(@); }",
        "double total(double x) { return Shape().at(@) - shift(x) + loaded(compiled(x)); }",
    ],
}
MACROS = ["loaded", "compiled"]  # which are in files
FRAME = 'ROOT::RDF::RNode df = ROOT::RDataFrame(100).Define("pt", "1.*rdfentry_");'
EARLY = 'ROOT::RDF::RNode early = df.Define("y", "total(pt)").Filter("scale(pt) > cut");'
PROBES = {
    "root_python": """print(ROOT.df.Filter("pt > cut").Count().GetValue(),
    ROOT.early.Sum["double"]("y").GetValue(), ROOT.total(2.), ROOT.scale(3.), ROOT.cut,
    ROOT.bump(4.), ROOT.Shape().at(5.), ROOT.tight.edge(), ROOT.loaded(6.), ROOT.compiled(7.))""",
    "root_cpp": """printf("%llu %.12g %.12g %g %g %d\\n",
    *df.Filter("loaded(pt) > tight::edge()").Count(), *early.Sum<double>("y"), total(2),
    shift(3), Shape().at(4), STEP);""",
}
ERRORS = [
    ("root_cpp", "int wrong = nothing_such;"),
    ("root_cpp", "double scale(double x) { return x.size(); }"),
    ("root_cpp", "std::vector<Shape>().push_back(7);"),
    ("root_cpp", '*df.Define("v", "ROOT::RVecD{pt}").Filter("v > cut").Count()'),
    ("root_cpp", ".L broken.C"),
    ("root_python", 'ROOT.df.Define("v", "ROOT::RVecD{pt}").Filter("v > cut").Count().GetValue()'),
    ("root_python", 'ROOT.df.Filter("ptt > cut")'),
    ("root_python", 'ROOT.gInterpreter.Declare("double total(double x) { return x +; }")'),
]
CRASHES = [("root_cpp", "*(volatile int *)0 = 1;"), ("root_python", "import os; os.abort()")]
FRESH_ROOT = """
import ctypes, json, os, sys, ROOT
ROOT.gInterpreter.ProcessLine(sys.argv[1])
warm = ROOT.RDF.AsRNode(ROOT.df.Define("y", "pt").Filter("pt > 0"))
warm.Sum["double"]("y").GetValue(), ROOT.df.Filter("pt > 1").Count().GetValue()
ROOT.gInterpreter.ProcessLine('*df.Filter("pt > 2").Count() + *df.Sum<double>("pt");')
for line in sys.stdin:
    source, tool, probe = json.loads(line)
    if os.fork() == 0:
        try:
            ROOT.gInterpreter.Declare(source)
            exec(probe) if tool == "root_python" else ROOT.gInterpreter.ProcessLine(probe)
            ctypes.CDLL(None).fflush(None)
        finally:
            print("end", flush=True)
            os._exit(0)
    if os.wait()[1]:
        print("end", flush=True)
"""


class FreshRoot:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", FRESH_ROOT, FRAME],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.answers: dict[str, str] = {}

    def probe(self, state: State, tool: str) -> str:
        assert self.process.stdin and self.process.stdout
        question = json.dumps(["\n".join([*state.values(), EARLY]), tool, PROBES[tool]])
        if question not in self.answers:
            print(question, file=self.process.stdin, flush=True)
            self.answers[question] = "".join(iter(self.process.stdout.readline, "end\n"))
        return self.answers[question]


class Editor:
    """Works on a session, and keeps the state that each cell should have left."""

    def __init__(self, call: Call, directory: Path, seed: int, with_aclic: bool) -> None:
        self.call = call
        self.directory = directory
        self.with_aclic = with_aclic
        self.random = random.Random(seed)
        self.states: list[State] = [{}]
        self.log: list[str] = []
        (directory / "broken.C").write_text("double loaded(double x) { return absent(x); }")
        self.run("root_cpp", FRAME, {})
        for name in FORMS:
            self.run(*self.edit_of(name, "root_cpp"))
        self.run("root_cpp", EARLY, {})
        self.n_first = len(self.states)

    def require(self, holds: bool, found: object) -> None:
        if not holds:
            raise AssertionError("\n".join([*self.log, f"gave {found}"]))

    def run(self, tool: str, code: str, change: State | None, error_type: str | None = None) -> str:
        """`change` is None for a cell that must be undone. Returns what it printed."""
        self.log.append(f"{tool}: {code}")
        result = self.call(tool, code=code)
        self.require(result["error_type"] == error_type, result)
        if change is not None:
            self.states.append(self.states[-1] | change)
        return str(result["stdout"])

    def edit_of(self, name: str, tool: str) -> tuple[str, str, State]:
        code = source = self.random.choice(FORMS[name]).replace(
            "@", str(self.random.randint(1, 60))
        )
        if name in MACROS:
            (self.directory / f"{name}.C").write_text(source)
            code = f".L {name}.C" + "+" * (self.with_aclic and name == "compiled")
            self.log.append(f"{name}.C: {source}")
        if tool == "root_python":
            is_line = name in MACROS or self.random.random() < 0.3
            code = f"ROOT.gInterpreter.{'ProcessLine' if is_line else 'Declare'}({code!r})"
        return tool, code, {name: source}

    def any_edit(self, tool: str) -> tuple[str, str, State]:
        return self.edit_of(self.random.choice([n for n in FORMS if n not in MACROS]), tool)

    def any_tool(self) -> str:
        return self.random.choice(list(PROBES))

    def edit(self) -> None:
        self.run(*self.any_edit(self.any_tool()))

    def reload(self) -> None:
        name = self.random.choices(MACROS, [10, 1])[0]  # ACLiC takes seconds
        self.run(*self.edit_of(name, self.any_tool()))

    def exception(self) -> None:
        """As in a notebook, what came before it stays."""
        tool, code, change = self.any_edit("root_python")
        self.run(tool, f"{code}\n1 / 0", change, "ZeroDivisionError")

    def error(self) -> None:
        tool, wrong = self.random.choice(ERRORS)
        edit = self.any_edit(tool)[1] * self.random.randrange(2)
        self.run(tool, f"{edit}\n{wrong}", None, "ClingError")

    def crash(self) -> None:
        tool, fatal = self.random.choice(CRASHES)
        self.run(tool, f"{self.any_edit(tool)[1]}\n{fatal}", None, "Crash")

    def undo(self) -> None:
        if count := min(self.random.randint(2, 6), len(self.states) - self.n_first):
            self.log.append(f"undo {count}")
            result = self.call("root_session", action="undo", count=count)
            self.require(result["ok"] and not result["n_differences"], result)
            del self.states[-count:]


def check(call: Call, directory: Path, seed: int, counts: dict[str, int], with_aclic: bool) -> None:
    """`directory` is the session's, and `counts` has the number of steps of each kind."""
    fresh, editor = FreshRoot(), Editor(call, directory, seed, with_aclic)
    steps = [kind for kind, n in counts.items() for _ in range(n)]
    editor.random.shuffle(steps)
    with fresh.process:
        for kind in steps:
            getattr(editor, kind)()
            tool = editor.any_tool()
            found = editor.run(tool, PROBES[tool], {})
            expected = fresh.probe(editor.states[-1], tool)
            editor.require(found == expected != "", f"{found!r}, and a fresh ROOT {expected!r}")


def run() -> None:
    with root_server() as (client, directory):
        check(client.call, directory, SEED, STEPS, with_aclic=True)
    print(f"  all {sum(STEPS.values())} probes agree")
