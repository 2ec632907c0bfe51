"""What AIMNet2 and its worker cost, and the mutase's transition state with it, and embedded."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from measure import BUILD, INCOMPLETE, MUTASE, PROJECT, Words, cost_of, print_ratio, threads

WORK = BUILD / "bench" / "backends"
SUBSTRATE = slice(3740, 3764)
NUMBERS = {"H": 1, "C": 6, "N": 7, "O": 8, "S": 16}
PYTHON = BUILD / "backends" / "aimnet2" / "bin" / "python"
AS_IN_A_WORKER = {
    "PYTHONPATH": str(PROJECT / "workers"),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
}
SIZES = (24, 70, 250)  # atoms
CYCLES = 20
MOST_OVERHEAD = 0.05
NEAR_SADDLE = "[(3741,3762,2.3),(3757,3755,1.95)]"
KCAL_PER_HARTREE = 627.5094740631


def cluster(n_atoms: int) -> Words:
    """The atoms nearest to the mutase's substrate, with a charge that closes their shell."""
    lines = (MUTASE / "cm_md.pdb").read_text().splitlines()
    atoms = [line for line in lines if line.startswith(("ATOM", "HETATM"))]
    x = np.array([[float(line[i : i + 8]) for i in (30, 38, 46)] for line in atoms])
    distances = np.linalg.norm(x[:, None] - x[SUBSTRATE], axis=2).min(axis=1)
    chosen = np.argsort(distances)[:n_atoms]
    symbols = [atoms[i][12:16].strip(" 1234")[0] for i in chosen]
    rows = [f"{s} {a} {b} {c}" for s, (a, b, c) in zip(symbols, x[chosen], strict=True)]
    path = WORK / f"{n_atoms}.xyz"
    path.write_text("\n".join([str(n_atoms), "", *rows, ""]))
    return ["-i", path, "-q", str(sum(NUMBERS[s] for s in symbols) % 2 - 2)]


def aimnet2() -> Words:
    """RETORT_BENCH_MODEL may name any AIMNet2 model; otherwise that of the tests is used."""
    path = WORK / "aimnet2.pt"
    if named := os.environ.get("RETORT_BENCH_MODEL"):
        return ["-b", "aimnet2", "--backend-model", named]
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        script = PROJECT / "tests" / "helpers" / "ml_models.py"
        command: Words = [PYTHON, script, "aimnet2", path, cluster(24)[1], "-2", "1"]
        cost_of(command, WORK / "model.log", AS_IN_A_WORKER)
    return ["-b", "aimnet2", "--backend-model", path]


def summary_of(name: str, *words: str | Path) -> dict[str, Any]:
    command = [BUILD / "bin" / "mlmm", *words, "--out-json", "-o", name]
    cost_of(command, WORK / f"{name}.log", threads(1), [INCOMPLETE])
    return dict(json.loads((WORK / name / "summary.json").read_text()))


def time_model() -> list[dict[str, float]]:
    structures = [word for n_atoms in SIZES for word in cluster(n_atoms)[1::2]]
    command = [PYTHON, PROJECT / "bench" / "aimnet2_direct.py", aimnet2()[-1], *structures]
    cost_of(command, WORK / "direct.log", threads(1) | AS_IN_A_WORKER)
    lines = (WORK / "direct.log").read_text().splitlines()
    return list(json.loads(next(line for line in lines if line.startswith("[{"))))


def time_worker(n_atoms: int) -> float:
    """What it adds in a minimisation. The first gradient, which warms the model up, is left out."""
    words = [*cluster(n_atoms), *aimnet2()]
    first = summary_of("sp", "sp", *words)
    run = summary_of("opt", "opt", *words, "--thresh", "never", "--max-cycles", str(CYCLES + 1))
    model, whole = (run[key] - first[key] for key in ("model_seconds", "worker_seconds"))
    return float((whole - model) / model)


def time_aimnet2() -> None:
    direct = time_model()
    for n_atoms, seconds in zip(SIZES, direct, strict=True):
        added = time_worker(n_atoms)
        print(
            f"  gradient of {n_atoms:3} atoms {1000 * seconds['gradient']:6.1f} ms;"
            f" the worker adds {added:5.1%}"
            f"  (goal under {MOST_OVERHEAD:.0%}: {'met' if added < MOST_OVERHEAD else 'MISSED'})",
            flush=True,
        )
    for kind in ("batched", "analytic"):
        print_ratio(
            f"Hessian of {SIZES[0]} atoms, {kind}", direct[0][kind], direct[0]["loop"], "s", 1
        )


def find_saddle(name: str, layered: Path, *level: str | Path) -> None:
    words = ["--parm", MUTASE / "wt.sp20.top", "--ref-pdb", layered, *level]
    reactant = summary_of(f"{name}-reactant", "opt", "-i", layered, *words)
    restraints = ["--dist-freeze", NEAR_SADDLE, "--thresh", "gau_loose"]
    start = f"{name}-reactant/final_geometry.xyz"
    summary_of(f"{name}-guess", "opt", "-i", start, *words, *restraints)
    saddle = summary_of(f"{name}-saddle", "tsopt", "-i", f"{name}-guess/final_geometry.xyz", *words)
    for search in reactant, saddle:
        if search["status"] != "converged":
            raise SystemExit(f"{search['level']}: a search is {search['status']}")
    barrier = (saddle["energy_hartree"] - reactant["energy_hartree"]) * KCAL_PER_HARTREE
    print(
        f"  {saddle['level']}: one mode at {-saddle['imaginary_frequencies_cm'][0]:.0f}i cm-1,"
        f" {barrier:.1f} kcal/mol up, after {saddle['n_opt_cycles']} cycles",
        flush=True,
    )


def run() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    time_aimnet2()
    find_saddle("aimnet2", MUTASE / "substrate_layered.pdb", "-q", "-2", *aimnet2())
    find_saddle("embedded", MUTASE / "site_layered.pdb", "-q", "-1")
