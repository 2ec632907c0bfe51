"""The tutorial's whole job, the barrier of chorismate mutase, beside mlmm-toolkit with GFN2-xTB.

Both programs get the same words and one thread. The peer's cost is kept in build/bench/peer, since
it takes so long; delete that to measure it again.
"""

import dataclasses
import json
import os
import shutil

from measure import BUILD, MUTASE, PEERS, PROJECT, Cost, Words, cost_of, print_ratio, threads

JOB: Words = [
    *("all", "-i", MUTASE / "substrate_layered.pdb", "--parm", MUTASE / "wt.sp20.top", "-q", "-2"),
    *("-s", "[(3741,3762,1.55),(3757,3755,3.0)]", "--tsopt", "--thermo", "--freq-max-write", "1"),
]
# The fastest that its manual gives: analytic MM Hessians, and no threads to wait for on one core.
PEER_SETTINGS = "calc: {mm_fd: false, mm_threads: 1}\n"


def ours(name: str, *words: str, n_threads: int = 1) -> Cost:
    directory = BUILD / "bench" / "retort"
    shutil.rmtree(directory / name, ignore_errors=True)
    command = [BUILD / "bin" / "mlmm", *JOB, *words, "-o", name]
    cost = cost_of(command, directory / f"{name}.log", threads(n_threads))
    summary = json.loads((directory / name / "summary.json").read_text())
    cost.gradients = summary["n_gradient_calls"]
    return cost


def peer() -> Cost:
    directory = BUILD / "bench" / "peer"
    kept, calls, settings = (directory / name for name in ("all.json", "all.calls", "fast.yaml"))
    if not kept.exists():
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        settings.write_text(PEER_SETTINGS)
        level: Words = ["--calc-file", PROJECT / "bench" / "gfn2_calculator.py"]
        command = [PEERS / "bin" / "mlmm", *JOB, *level, "--config", settings, "-o", "all"]
        env = {"GFN2_CALLS": str(calls), "PATH": f"{PEERS / 'bin'}:{os.environ['PATH']}"}
        cost = cost_of(command, directory / "all.log", env | threads(1))
        cost.gradients = calls.stat().st_size
        kept.write_text(json.dumps(dataclasses.asdict(cost)))
    return Cost(**json.loads(kept.read_text()))


def run() -> None:
    theirs = peer()
    default = ours("default")
    for name, mine in ("mechanical", ours("mechanical", "--no-embedcharge")), ("default", default):
        print_ratio(f"{name} embedding, CPU time", mine.cpu, theirs.cpu, "s", 15)
        print(
            f"    {mine.gradients} gradients against {theirs.gradients};"
            f" {mine.megabytes:.0f} MB against {theirs.megabytes:.0f}"
        )
    print_ratio("two cores against one", ours("default", n_threads=2).wall, default.wall, "s", 1.6)
