"""Five enzymes, each by one `mlmm all --tsopt` with default settings, on one thread.

The references come from other levels, regions or experiment, so they show how near Retort is and
are no targets. Set RETORT_BENCH_ENZYMES to some of the names to run only those.
"""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from measure import BUILD, DATA, INCOMPLETE, MUTASE, Words, cost_of, threads

ENZYMES = DATA / "enzymes"
WORK = BUILD / "bench" / "enzymes"
MLMM = BUILD / "bin" / "mlmm"


@dataclass
class Enzyme:
    structure: Path
    topology: Path | None  # None: built once, with these ligand charges
    region: str
    charge: int
    scan: str
    reference: str  # kcal/mol
    ligand_charges: str = ""
    is_dry: bool = False  # it then gets a droplet


CASES = {
    "mutase": Enzyme(
        MUTASE / "cm_md.pdb",
        MUTASE / "wt.sp20.top",
        "3741-3764",
        -2,
        "[(3741,3762,1.55),(3757,3755,3.0)]",
        "ΔH‡ 12.7 by experiment",
    ),
    # Asp253's side chain, SAM as far as C5', and the substrate.
    "methyltransferase": Enzyme(
        ENZYMES / "methyltransferase" / "complex.pdb",
        ENZYMES / "methyltransferase" / "complex.parm7",
        "3785-3790,5396-5418,5446-5467",
        -1,
        "[(5412,5458,1.55),(5411,5412,3.2)]",
        "ΔE‡ 8.6 by QM/MM with 260 atoms",
    ),
    # The restart holds the product, so the scan goes back to the reactant first.
    "abyu": Enzyme(
        ENZYMES / "abyu" / "AbyU_enzyme.ncrst",
        ENZYMES / "abyu" / "AbyU_enzyme.parm7",
        "2083-2131",
        0,
        "[(2126,2095,3.3,1.55),(2120,2088,3.3,1.55)]",
        "ΔG‡ 14.9 by M06-2X/MM",
    ),
    # Glu101's side chain and the substrate.
    "ke07": Enzyme(
        ENZYMES / "kemp_ke07" / "KE_07_R7_2_S_10f.nc",
        ENZYMES / "kemp_ke07" / "KE_07_R7_2_S_10f.prmtop",
        "1571-1579,3963-3978",
        -1,
        "[(3971,1579,1.0),(3972,3973,2.4)]",
        "none",
        is_dry=True,
    ),
    # The side chains and the water on the magnesium, that ion, SAM and the catecholate.
    "comt": Enzyme(
        ENZYMES / "comt" / "1.R.pdb",
        None,
        "2171-2177,2637-2642,2649-2656,3349-3411,3418-3420",
        0,
        "[('SAM 216 CE','CAT 217 O2',1.45),('SAM 216 CE','SAM 216 SD',3.2)]",
        "ΔG‡ about 18 by experiment",
        "CAT:-1,SAM:0",
        is_dry=True,
    ),
}


def inputs(name: str, enzyme: Enzyme) -> Words:
    if enzyme.topology:
        return ["-i", enzyme.structure, "--parm", enzyme.topology]
    prefix = WORK / f"{name}_built"
    if not prefix.with_suffix(".parm7").exists():
        words: Words = ["mm-parm", "-i", enzyme.structure, "-l", enzyme.ligand_charges]
        cost_of([MLMM, *words, "-o", prefix], prefix.with_suffix(".log"), threads(1))
    return ["-i", prefix.with_suffix(".pdb"), "--parm", prefix.with_suffix(".parm7")]


def solvated(name: str, enzyme: Enzyme, system: Words) -> Words:
    dry, wet = WORK / f"{name}_dry.pdb", WORK / f"{name}_wet"
    log = wet.with_suffix(".log")
    cost_of([MLMM, "define-layer", *system, "--model-indices", enzyme.region, "-o", dry], log, {})
    cost_of([MLMM, "droplet", "-i", dry, *system[2:], "-o", wet], log, threads(1))
    return ["-i", wet.with_suffix(".pdb"), "--parm", wet.with_suffix(".parm7")]


def measure(name: str, enzyme: Enzyme) -> None:
    shutil.rmtree(WORK / name, ignore_errors=True)
    layers = ["--model-indices", enzyme.region, "--movable-cutoff", "8"]
    reaction = ["-q", str(enzyme.charge), "-s", enzyme.scan, "--tsopt", "-o", name]
    system = inputs(name, enzyme)
    system = solvated(name, enzyme, system) if enzyme.is_dry else system
    command = [MLMM, "all", *system, *layers, *reaction]
    cost = cost_of(command, WORK / f"{name}.log", threads(1), also_fine=[INCOMPLETE])
    summary = json.loads((WORK / name / "summary.json").read_text())
    step = summary["rate_limiting_step"]
    barrier = f"{step['barrier_kcal']:5.1f}" if step else " none"
    print(
        f"  {name:<18} {summary['status']:<8} ΔE‡ {barrier} kcal/mol"
        f" {summary['n_gradient_calls']:5} gradients {cost.cpu:6.0f} s"
        f"  (reference: {enzyme.reference})\n    {summary['verdict']}",
        flush=True,
    )


def run() -> None:
    for name in os.environ.get("RETORT_BENCH_ENZYMES", "").split() or CASES:
        measure(name, CASES[name])
