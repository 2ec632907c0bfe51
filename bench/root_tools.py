"""root_histogram and root_inspect on ten million entries, against the same job in RDataFrame.

Both run in one session, on one thread, and take turns. Each time is the ROOT process's CPU time in
the better of two rounds, so RDataFrame has its templates and strings compiled already.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass

from mcp_client import Client, Json
from measure import print_ratio
from root_server import root_server

N_ENTRIES, N_ROUNDS = 10_000_000, 2
GOAL = round(1 / 1.3, 2)
# The tree has NanoAOD's layout, in which a collection is a count and C arrays.
MAKE = """
{
    TFile file("tree.root", "RECREATE");
    TTree tree("Events", "");
    int n; float pt[4], eta[4], met, weight;
    tree.Branch("nMuon", &n); tree.Branch("MET_pt", &met); tree.Branch("genWeight", &weight);
    tree.Branch("Muon_pt", pt, "Muon_pt[nMuon]/F");
    tree.Branch("Muon_eta", eta, "Muon_eta[nMuon]/F");
    for (int i = 0; i < N_ENTRIES; i++) {
        n = gRandom->Integer(4), met = gRandom->Exp(40), weight = 1 + gRandom->Integer(3);
        for (int k = 0; k < n; k++) pt[k] = gRandom->Exp(30), eta[k] = gRandom->Uniform(-3, 3);
        tree.Fill();
    }
    tree.Write();
}
auto importer = ROOT::Experimental::RNTupleImporter::Create("tree.root", "Events", "tuple.root");
importer->SetIsQuiet(true);
importer->Import();
importer.reset();
"""
DRAWN = "\nh.Draw(); print(h.GetEntries())"
BINS = {"bins": 100, "min": 0, "max": 200}


@dataclass
class Job:
    name: str
    tool: str
    arguments: Json
    code: str  # with the frame `df`; it prints one number
    number: Callable[[Json], float]  # the same one, from the tool's result


JOBS = [
    Job(
        "a column",
        "root_histogram",
        {"expression": "MET_pt"} | BINS,
        'h = df.Histo1D(("h", "", 100, 0, 200), "MET_pt")' + DRAWN,
        lambda result: result["entries"],
    ),
    Job(
        "cuts and a weight",
        "root_histogram",
        {"expression": "Muon_pt", "cut": "nMuon>1 && abs(Muon_eta)<2.4", "weight": "genWeight"}
        | BINS,
        'h = df.Filter("nMuon>1").Define("pt", "Muon_pt[abs(Muon_eta)<2.4]")'
        '.Histo1D(("h", "", 100, 0, 200), "pt", "genWeight")' + DRAWN,
        lambda result: result["entries"],
    ),
    Job(
        "5 columns' statistics",
        "root_inspect",
        {"object": "Events"},
        'names = "nMuon", "MET_pt", "genWeight", "Muon_pt", "Muon_eta"\n'
        "found = [df.Stats(name) for name in names]\nprint(found[3].GetMean())",
        lambda result: next(c["mean"] for c in result["columns"] if c["name"] == "Muon_pt"),
    ),
]


def timed(client: Client, tool: str, arguments: Json) -> tuple[float, Json]:
    def clock() -> float:
        return float(client.call("root_python", code="__import__('time').process_time()")["value"])

    started = clock()
    result = client.call(tool, **arguments)
    if not result["ok"]:
        raise SystemExit(f"{arguments} gave {json.dumps(result)}")
    return clock() - started, result


def compare(client: Client, job: Job, kind: str, path: str) -> None:
    code = f'df = ROOT.RDataFrame("Events", "{path}")\n{job.code}'
    rounds = []
    for _ in range(N_ROUNDS):
        ours, result = timed(client, job.tool, job.arguments | {"path": path})
        theirs, cell = timed(client, "root_python", {"code": code})
        if not math.isclose(job.number(result), float(cell["stdout"]), rel_tol=1e-7):
            raise SystemExit(f"{job.name}: {job.number(result)} against {cell['stdout']}")
        rounds.append((ours, theirs))
    ours, theirs = map(min, zip(*rounds, strict=True))
    print_ratio(f"{kind}, {job.name}", ours, theirs, "s", GOAL)


def run() -> None:
    with root_server() as (client, _):
        timed(client, "root_cpp", {"code": MAKE.replace("N_ENTRIES", str(N_ENTRIES))})
        for kind, path in ("TTree", "tree.root"), ("RNTuple", "tuple.root"):
            for job in JOBS:
                compare(client, job, kind, path)
