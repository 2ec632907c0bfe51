"""`--refine` beside direct runs at a cheap upper level, and what the correction adds to a step.

Each direct `all` starts from GFN2's transition state, so that both are of one conformer.
RETORT_BENCH_ENZYMES and RETORT_BENCH_LEVELS may name some of the enzymes and levels. The levels
"pmf" and "dft", which take half an hour each, are run only if they are named.
"""

import json
import os
import shutil
import subprocess
from typing import Any

import enzymes
import numpy as np
import parmed
from ase.units import Bohr
from backends import aimnet2
from enzymes import CASES, MLMM
from measure import BUILD, INCOMPLETE, Words, cost_of, threads

WORK = BUILD / "bench" / "refinement"
MOST_OVERHEAD = 0.3
BARRIER_GOAL, MOST_GRADIENTS = 0.2, 50  # kcal/mol
PROFILE_GOAL, MOST_PROFILE_GRADIENTS = 0.7, 200
MOST_TRAINING_POINTS = 66  # that a regression takes for 24 atoms
DFT = ["b3lyp-d3bj/6-31g*", "--dft-grid-level", "2", "--scf-tol", "1e-8", "--thermo"]


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def overhead() -> None:
    mutase = CASES["mutase"]
    system = parmed.load_file(str(mutase.topology), xyz=str(mutase.structure))
    rows = np.array(
        [[a.atomic_number, a.charge, *np.divide([a.xx, a.xy, a.xz], Bohr)] for a in system]
    )
    first, last = map(int, mutase.region.split("-"))
    inside, outside = rows[first - 1 : last], np.vstack([rows[: first - 1], rows[last:]])
    head = [len(inside), len(outside), MOST_TRAINING_POINTS, mutase.charge]
    np.savetxt(WORK / "step.in", [*head, *inside.ravel(), *outside.ravel()])
    command = [BUILD / "tools" / "correction_step", WORK / "step.in"]
    alone, corrected = map(
        float, subprocess.check_output(command, env=os.environ | threads(1)).split()
    )
    share = corrected / alone - 1
    print(
        f"  A step in the mutase: {1e3 * alone:.2f} ms, and {1e3 * corrected:.2f} corrected:"
        f" {share:+.0%}  (goal {MOST_OVERHEAD:.0%}: {verdict(share <= MOST_OVERHEAD)})",
        flush=True,
    )


def summary_of(name: str, *words: Any) -> Any:
    """Each run starts without training points."""
    shutil.rmtree(WORK / name, ignore_errors=True)
    cost_of([MLMM, *words, "-o", "out"], WORK / name / "log", threads(1), [INCOMPLETE])
    return json.loads((WORK / name / "out" / "summary.json").read_text())


def reaction(name: str) -> Words:
    enzyme = CASES[name]
    layers = ["--model-indices", enzyme.region, "--movable-cutoff", "8"]
    return [*enzymes.inputs(name, enzyme), *layers, "-q", str(enzyme.charge), "-s", enzyme.scan]


def compare(name: str, level: str) -> None:
    upper = aimnet2()[1:] if level == "aimnet2" else [level]
    summary = summary_of(f"{name}_{level}", "all", *reaction(name), "--refine", *upper)
    step, out = summary["post_segments"][0], WORK / f"{name}_{level}" / "out"
    refined = step["refined"]
    ts = out / "segments" / "seg_01" / "ts.xyz"
    guess: Words = ["-i", ts, "--ref-pdb", ts.with_suffix(".pdb"), "--tsopt"]
    model = [*enzymes.inputs(name, CASES[name])[2:], "-q", str(CASES[name].charge)]
    direct = summary_of(f"{name}_{level}_direct", "all", *guess, *model, "-b", *upper)
    side = "barrier_kcal" if refined["delta_kcal"] < 0 else "reverse_barrier_kcal"
    barrier = direct["post_segments"][0]["mlip"][side]
    count = refined["n_gradient_calls"]
    met = abs(refined["barrier_kcal"] - barrier) <= BARRIER_GOAL and count <= MOST_GRADIENTS
    print(
        f"  {name:<18} {level:<8} {summary['status']:<8} GFN2 {step['mlip']['barrier_kcal']:5.2f},"
        f" refined {refined['barrier_kcal']:5.2f} in {count} gradients,"
        f" direct {barrier:5.2f} in {direct['n_gradient_calls']}  ({verdict(met)})",
        flush=True,
    )


def compare_profiles() -> None:
    refined = summary_of("pmf", "pmf", *reaction("mutase"), "--refine", "gfn1")
    direct = summary_of("pmf_direct", "pmf", *reaction("mutase"), "-b", "gfn1")
    count = refined["refined"]["n_gradient_calls"]
    gap = abs(refined["barrier_kcal"] - direct["barrier_kcal"])
    met = gap <= PROFILE_GOAL and count <= MOST_PROFILE_GRADIENTS
    print(f"  {refined['verdict']}\n  {direct['verdict']}\n  {count} gradients  ({verdict(met)})")


def with_dft() -> None:
    """On the tutorial's model."""
    mutase, layered = CASES["mutase"], WORK / "layered.pdb"
    region = ["--model-indices", mutase.region]
    command: Words = [MLMM, "define-layer", "-i", mutase.structure, *region, "-o", layered]
    cost_of(command, WORK / "layers.log", threads(1))
    words = ["-i", layered, "--parm", mutase.topology, "-q", str(mutase.charge), "-s", mutase.scan]
    summary = summary_of("dft", "all", *words, "--refine", *DFT)
    step = summary["post_segments"][0]
    print(
        f"  {summary['verdict']}\n  ΔH‡ {step['gibbs_refined']['activation_enthalpy_kcal']:.1f},"
        f" in {step['refined']['n_gradient_calls']} gradients"
    )


def run() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    overhead()
    names = os.environ.get("RETORT_BENCH_ENZYMES", "mutase abyu methyltransferase").split()
    for level in os.environ.get("RETORT_BENCH_LEVELS", "gfn1 aimnet2").split():
        if level in ("pmf", "dft"):
            (compare_profiles if level == "pmf" else with_dft)()
        else:
            for name in names:
                compare(name, level)
