"""The mutase's residues and mutants, and the methyltransferase's series of QM regions.

RETORT_BENCH_PARTS may name some of: residues screen scratch regions.
"""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import parmed
from ase.units import Hartree, kcal, mol
from enzymes import CASES, MLMM
from measure import BUILD, INCOMPLETE, Words, cost_of, threads

WORK = BUILD / "bench" / "mutants"
MUTASE = CASES["mutase"]
BACKBONE = ("N", "H", "H1", "H2", "H3", "CA", "HA", "HA2", "HA3", "C", "O", "OXT")
# By the file's numbers: R90A, R7A, E78A, Y108F, R90K, E78Q with R7K, C75S, F57W, L115A, and none.
MUTATIONS = "R203A,R120A,E191A,Y221F,R203K,E191Q+R120K,C74S,F56W,L228A,R203R"
N_CONFORMERS, N_LEADING = 5, 10
MOST_MISFIT = 0.05  # kcal/mol
MOST_MINUTES, MOST_GIGABYTES = 30, 1


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def summary_of(name: str, *words: Any) -> Any:
    """With its CPU seconds."""
    shutil.rmtree(WORK / name, ignore_errors=True)
    command = [MLMM, *words, "--out-json", "-o", name]
    cost = cost_of(command, WORK / f"{name}.log", threads(1), [INCOMPLETE])
    return json.loads((WORK / name / "summary.json").read_text()) | {"cpu": cost.cpu}


def utility(*words: Any) -> None:
    cost_of([MLMM, *words], WORK / "utility.log", threads(1))


def conformers_of(name: str, structure: Path, topology: Path, scan: str) -> Any:
    layered = WORK / f"{name}.pdb"
    utility("define-layer", "-i", structure, "--model", "CHO", "-o", layered)
    model: Words = ["-i", layered, "--parm", topology, "-q", str(MUTASE.charge)]
    return summary_of(name, "all", *model, "-s", scan, "--conformers", str(N_CONFORMERS))


def barrier_with(topology: Path) -> float:
    """The mean, at the wild type's geometries."""
    model: Words = ["--ref-pdb", WORK / "wild" / "model.pdb", "--parm", topology, "-q", "-2"]
    energies = [
        [
            summary_of("sp", "sp", "-i", folder / f"{state}.xyz", *model)["energy_au"]
            for state in ("reactant", "ts")
        ]
        for folder in sorted((WORK / "wild" / "conformers").iterdir())
    ]
    return float(np.diff(energies).mean() * Hartree / (kcal / mol))


def residues(wild: Any) -> None:
    summary = summary_of("residues", "residues", "--from", "wild")
    whole, misfits = barrier_with(Path(str(MUTASE.topology))), []
    for entry in summary["residues"][:N_LEADING]:
        topology = parmed.load_file(str(MUTASE.topology))
        for atom in topology.residues[entry["number"] - 1]:
            atom.charge *= entry["name"] != "WAT" and atom.name in BACKBONE
        topology.save(str(WORK / "zeroed.parm7"), overwrite=True)
        direct = barrier_with(WORK / "zeroed.parm7") - whole
        misfits.append(abs(direct - entry["delta_barrier_kcal"]))
        print(
            f"  {entry['name']} {entry['number']:<4} {entry['delta_barrier_kcal']:+.3f}"
            f" ± {entry['error_kcal']:.2f}, and {direct:+.3f} with ParmEd's topology"
        )
    print(f"  At most {max(misfits):.4f} kcal/mol apart  ({verdict(max(misfits) <= MOST_MISFIT)})")
    cheaper = verdict(summary["cpu"] < wild["cpu"])
    print(f"  {summary['cpu']:.1f} s, after {wild['cpu']:.0f} s for `all`  ({cheaper})", flush=True)


def screen() -> None:
    summary = summary_of("screen", "screen", "--from", "wild", "--mutations", MUTATIONS)
    for variant in summary["variants"]:
        print(f"  {variant['name']:<12} {variant['verdict']}")
    minutes = summary["cpu"] / 60
    gigabytes = sum(path.stat().st_size for path in (WORK / "screen").rglob("*")) / 1e9
    met = minutes <= MOST_MINUTES and gigabytes <= MOST_GIGABYTES
    print(f"  {minutes:.1f} CPU minutes and {gigabytes:.2f} GB  ({verdict(met)})", flush=True)


def edit_input(number: int, name: str, kept: tuple[str, ...]) -> Path:
    """The input with that residue renamed and cut back, as users do it in an editor."""
    lines = []
    for line in MUTASE.structure.read_text().splitlines():
        if not line.startswith("ATOM") or int(line[22:26]) != number:
            lines.append(line)
        elif line[12:16].strip() in kept:
            lines.append(line[:17] + name + line[20:])
    path = WORK / "edited.pdb"
    path.write_text("\n".join(lines) + "\n")
    return path


def from_scratch(wild: Any) -> None:
    """R90A with a topology and dynamics of its own, and no help from the wild type's."""
    edited, built = edit_input(203, "ALA", (*BACKBONE, "CB")), WORK / "built"
    utility("mm-parm", "-i", edited, "-l", "CHO:-2", "--ff-set", "ff14SB", "-o", built)
    scan = "[('CHO,232,C1','CHO,232,C9',1.55),('CHO,232,C5','CHO,232,O7',3.0)]"
    own = conformers_of("scratch", built.with_suffix(".pdb"), built.with_suffix(".parm7"), scan)
    words = ["screen", "--from", "wild", "--mutations", "R203A"]
    (paired,) = summary_of("paired", *words)["variants"]
    ensembles = own["ensemble"], wild["ensemble"]
    change = ensembles[0]["mean_kcal"] - ensembles[1]["mean_kcal"]
    error = np.hypot(*(ensemble["standard_error_kcal"] for ensemble in ensembles))
    met = abs(change - paired["delta_barrier_kcal"]) <= error + paired["error_kcal"]
    print(f"  From scratch {change:+.1f} ± {error:.1f}. {paired['verdict']}  ({verdict(met)})")


def regions() -> None:
    enzyme = CASES["methyltransferase"]
    words: Words = ["-i", enzyme.structure, "--parm", str(enzyme.topology), "-s", enzyme.scan]
    model = ["--model-indices", enzyme.region, "--movable-cutoff", "8", "-q", str(enzyme.charge)]
    summary = summary_of("regions", "all", *words, *model, "--converge-region")
    for region in summary["region_convergence"]:
        print(f"  {region['n_atoms']:4} atoms {region['barrier_kcal']:5.1f} kcal/mol")
    print(f"  {summary['verdict']}\n  {summary['cpu']:.0f} s  (reference: {enzyme.reference})")


def run() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    parts = os.environ.get("RETORT_BENCH_PARTS", "residues screen scratch regions").split()
    if set(parts) != {"regions"}:
        wild = conformers_of("wild", MUTASE.structure, Path(str(MUTASE.topology)), MUTASE.scan)
    if "residues" in parts:
        residues(wild)
    if "screen" in parts:
        screen()
    if "scratch" in parts:
        from_scratch(wild)
    if "regions" in parts:
        regions()
