"""Dynamics: its speed beside sander's DFTB3, its drift, and its distributions beside OpenMM's.

Set RETORT_BENCH_DYNAMICS to some of speed, drift, water and torsion to run only those.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import openmm
from measure import BUILD, MUTASE, Cost, Words, cost_of, print_ratio, threads
from numpy.typing import NDArray
from openmm import app
from scipy.io import netcdf_file

WORK = BUILD / "bench" / "dynamics"
TOPOLOGY, STRUCTURE = MUTASE / "wt.sp20.top", MUTASE / "substrate_layered.pdb"
MODEL: Words = ["-i", STRUCTURE, "--parm", TOPOLOGY]
KT = 0.001987204259 * 300  # kcal/mol
SANDER = """QM/MM with the tutorial's layers
&cntrl nstlim={steps}, dt=0.001, ntb=0, cut=10, ntc=2, ntf=1, ntt=3, gamma_ln=2, tempi=300,
  temp0=300, ig=1, ntpr=1000, ifqnt=1, ibelly=1 /
&qmmm qmmask=':CHO', qmcharge=-2, qm_theory='DFTB3', qmcut=10, qmshake=0 /
movable
{groups}
END
END
"""

Array = NDArray[np.float64]


def retort(name: str, command: str, *words: str | Path) -> tuple[dict[str, Any], Cost]:
    shutil.rmtree(WORK / name, ignore_errors=True)
    line: Words = [BUILD / "bin" / "mlmm", command, *words, "-o", name, "--out-json"]
    cost = cost_of(line, WORK / f"{name}.log", threads(1))
    return json.loads((WORK / name / "summary.json").read_text()), cost


def leap(name: str, commands: str) -> Words:
    script = "source leaprc.protein.ff14SB\nsource leaprc.water.tip3p\n" + commands
    saving = f"\nsaveamberparm s {name}.parm7 {name}.rst7\nsavepdb s {name}.pdb\nquit\n"
    (WORK / "leap.in").write_text(script + saving)
    subprocess.run(["tleap", "-f", "leap.in"], cwd=WORK, check=True, capture_output=True)
    return ["-i", WORK / f"{name}.pdb", "--parm", WORK / f"{name}.parm7"]


def atom_lines(path: Path) -> list[str]:
    return [s for s in path.read_text().splitlines() if s.startswith(("ATOM", "HETATM"))]


def sander_seconds(steps: int) -> float:
    """sander frees whole residues, so it gets those that have a movable atom."""
    lines = atom_lines(STRUCTURE)
    residues = np.cumsum([i == 0 or s[17:27] != lines[i - 1][17:27] for i, s in enumerate(lines)])
    free = sorted({r for r, s in zip(residues, lines, strict=True) if float(s[60:66]) < 15})
    (WORK / "md.in").write_text(
        SANDER.format(steps=steps, groups="\n".join(f"RES {r} {r}" for r in free))
    )
    values = [f"{float(s[i : i + 8]):12.7f}" for s in lines for i in (30, 38, 46)]
    rows = ["".join(values[i : i + 6]) for i in range(0, len(values), 6)]
    (WORK / "start.rst7").write_text("\n".join(["", f"{len(lines):6d}", *rows, ""]))
    command: Words = ["sander", "-O", "-i", "md.in", "-p", TOPOLOGY, "-c", "start.rst7"]
    amber = {"AMBERHOME": str(Path(str(shutil.which("sander"))).parents[1])}
    return cost_of(command, WORK / "sander.log", threads(1) | amber).cpu


def speed() -> None:
    """The difference of two runs leaves out sander's start; Retort's is counted."""
    theirs = (sander_seconds(510) - sander_seconds(10)) / 0.5
    _, cost = retort("speed", "md", *MODEL, "-q", "-2", "--time-ps", "5", "--warm-ps", "0")
    print_ratio("CPU time for a picosecond", cost.cpu / 5, theirs, "s", 5)


def drift() -> None:
    cut: Words = ["--model", "CHO, ARG 203 sidechain"]
    cases: list[tuple[str, Words, float]] = [
        ("MM", ["-b", "none", "--time-ps", "120"], 0.01),
        ("xTB", ["-q", "-2", "--time-ps", "15"], 0.1),
        ("xTB with a cut bond", [*cut, "--time-ps", "15"], 0.1),
    ]
    for name, words, limit in cases:
        summary, _ = retort("drift", "md", *MODEL, *words, "--ensemble", "nve", "--warm-ps", "1")
        rate = 1000 * summary["energy_drift_kcal_per_ps"] / KT / summary["n_degrees_of_freedom"]
        print(
            f"  drift, {name:<20} {rate:+.4f} kT a degree of freedom and ns (limit {limit})",
            flush=True,
        )


def openmm_frames(name: str, count: int, steps: int) -> Array:
    """In Å, 2 fs apart for each step, from plain Langevin dynamics."""
    system = app.AmberPrmtopFile(str(WORK / f"{name}.parm7")).createSystem(
        constraints=app.HBonds, removeCMMotion=False
    )
    integrator = openmm.LangevinMiddleIntegrator(300, 2, 0.002)
    integrator.setRandomNumberSeed(1)
    platform = "CPU" if system.getNumParticles() > 100 else "Reference"
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    context.setPositions(app.PDBFile(str(WORK / f"{name}.pdb")).positions)
    context.setVelocitiesToTemperature(300, 1)
    frames = []
    for _ in range(count):
        integrator.step(steps)
        frames.append(10 * context.getState(getPositions=True).getPositions(asNumpy=True)._value)
    return np.array(frames)


def oxygen_distribution(frames: Array) -> Array:
    """g(r) around the oxygens within 4 Å of the middle, in bins of 0.1 Å from 2.4 to 5."""
    edges = np.arange(2.4, 5.05, 0.1)
    distances, n_inner = [], 0
    for oxygens in frames[len(frames) // 10 :, ::3]:
        inner = oxygens[np.linalg.norm(oxygens - oxygens.mean(axis=0), axis=1) < 4]
        distances.append(np.linalg.norm(inner[:, None] - oxygens, axis=2).ravel())
        n_inner += len(inner)
    counts = np.histogram(np.concatenate(distances), edges)[0]
    return np.asarray(counts / n_inner / (4 / 3 * np.pi * np.diff(edges**3) / 30))


def water() -> None:
    system = leap("water", "s = copy TP3\nsolvatecap s TIP3PBOX {0 0 0} 10 0.7\nset s cap null")
    words = ["-b", "none", "--time-ps", "60", "--frame-interval-ps", "0.04"]
    summary, _ = retort("water", "md", *system, *words)
    with netcdf_file(summary["trajectory"], mmap=False) as file:
        ours = oxygen_distribution(np.array(file.variables["coordinates"][:], dtype=float))
    theirs = oxygen_distribution(openmm_frames("water", 1500, 20))
    print(
        f"  O-O distribution of a water cluster: a peak of {ours.max():.2f} against OpenMM's"
        f" {theirs.max():.2f}; they differ by {np.std(ours - theirs):.3f} RMS",
        flush=True,
    )


def torsion() -> None:
    """A methyl group turns often enough for plain dynamics, and has three equal wells."""
    system = leap("rotor", "s = sequence {ACE ALA NME}")
    names = [s[12:20].split() for s in atom_lines(WORK / "rotor.pdb")]
    atoms = [names.index([name, "ALA"]) for name in ("N", "CA", "CB", "HB1")]
    scan = f"[('torsion',{','.join(str(atom + 1) for atom in atoms)},60,180)]"
    retort("torsion", "pmf", *system, "-b", "none", "-s", scan, "--target-error", "0.05")
    profile = np.genfromtxt(WORK / "torsion" / "profile.csv", delimiter=",", names=True)
    a, b, c = np.diff(openmm_frames("rotor", 60000, 10)[:, atoms], axis=1).swapaxes(0, 1)
    sine = np.linalg.norm(b, axis=1) * np.sum(a * np.cross(b, c), axis=1)
    angles = np.degrees(np.arctan2(sine, np.sum(np.cross(a, b) * np.cross(b, c), axis=1)))
    counts, edges = np.histogram((angles - 60) % 120 + 60, np.arange(60, 181, 10))
    density = np.exp(-profile["free_energy_kcal"] / KT)
    bins = np.linspace(edges[:-1], edges[1:], 11)
    ours = -KT * np.log(np.interp(bins, profile["coordinate"], density).mean(axis=0))
    theirs = -KT * np.log(counts)
    print(
        f"  the torsion of alanine's methyl group spans {np.ptp(ours):.2f} kcal/mol, against"
        f" {np.ptp(theirs):.2f} in OpenMM; the profiles differ by {np.std(ours - theirs):.2f} RMS",
        flush=True,
    )


def run() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (speed, drift, water, torsion)}
    for name in os.environ.get("RETORT_BENCH_DYNAMICS", "").split() or parts:
        parts[name]()
