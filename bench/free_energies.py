"""Free-energy barriers by `mlmm pmf` with default settings, on all cores.

Set RETORT_BENCH_PROFILES to some of the names to run only those.
"""

import json
import os
import shutil

from measure import BUILD, DATA, INCOMPLETE, MUTASE, Words, cost_of

WORK = BUILD / "bench" / "free_energies"
MLMM = BUILD / "bin" / "mlmm"
SN2 = DATA / "enzymes" / "sn2_water"

ENZYME = (MUTASE / "substrate_layered.pdb", MUTASE / "wt.sp20.top")

# The structure, its topology, the options of a droplet if there is to be one, and the reaction.
CASES = {
    "mutase": (*ENZYME, "", "[(3741,3762,1.55),(3757,3755,3.0)]"),
    "water": (*ENZYME, "--alone --radius-freeze 8", "[(1,22,1.55),(17,15,3.0)]"),
    "sn2": (SN2 / "react.ncrst", SN2 / "ch3cl.parm7", "-c 1,2", "[(1,6,1.8),(1,5,3.2)]"),
}
CHARGES = {"mutase": "-2", "water": "-2", "sn2": "-1"}


def measure(name: str) -> None:
    structure, topology, droplet, scan = CASES[name]
    system: Words = ["-i", structure, "--parm", topology]
    shutil.rmtree(WORK / name, ignore_errors=True)
    if droplet:
        cost_of([MLMM, "droplet", *system, *droplet.split(), "-o", name], WORK / f"{name}.log", {})
        system = ["-i", f"{name}.pdb", "--parm", f"{name}.parm7"]
    command: Words = [MLMM, "pmf", *system, "-q", CHARGES[name], "-s", scan, "-o", name]
    cost = cost_of([*command, "--out-json"], WORK / f"{name}.log", {}, also_fine=[INCOMPLETE])
    summary = json.loads((WORK / name / "summary.json").read_text())
    print(
        f"  {name:<7} {summary['time_ps']:5.0f} ps, {cost.cpu:5.0f} CPU s, {cost.wall:5.0f} s,"
        f" {cost.megabytes:4.0f} MB\n    {summary['verdict']}",
        flush=True,
    )


def run() -> None:
    for name in os.environ.get("RETORT_BENCH_PROFILES", "").split() or CASES:
        measure(name)
